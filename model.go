package nadir

import (
	"context"
	"slices"

	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/validate"
)

// A Model holds all that prediction needs. It never changes, and is safe for concurrent use.
type Model struct {
	family                          linear.Family
	target, weights, counts, offset string // columns
	classes                         []string
	encoding                        *table.Encoding
	predictor                       predictor
	linear                          *linear.Model // the predictor, unless that is a network
	deviation                       []float64
	training                        Training
	remarks                         []Remark // nil if it was read from a file
	version                         int      // of the file that it was read from, if any
	path                            []PathPoint
	stoppedBy                       *validate.Predictions // of the rows of [Training.EarlyStop]; it is not saved
}

// A predictor takes features to predictions. It is a linear model or a network.
type predictor interface {
	Width() int
	Predict(ctx context.Context, x matrix.Matrix, offsets []float64) ([]float64, error)
	PredictRow(x []float64, offset float64) ([]float64, error)
	Scores(ctx context.Context, x matrix.Matrix, offsets []float64) ([]float64, error)
	Validate() error
}

// Training is the account of how a model was fitted.
type Training struct {
	Status    optimize.Status `json:"status"`
	Reason    string          `json:"reason"`
	Objective float64         `json:"objective"`
	// Gap is a proven bound on (f − f*)/f. It is nil if none could be proven, as for a network.
	Gap *float64 `json:"gap"`

	L1           float64 `json:"l1,omitempty"`
	L2           float64 `json:"l2"`
	Standardized bool    `json:"standardized"`
	NoIntercept  bool    `json:"no_intercept,omitempty"`
	Delta        float64 `json:"delta,omitempty"` // of Huber's loss

	Sparsity  *Sparsity  `json:"sparsity,omitempty"`   // of an autoencoder
	EarlyStop *EarlyStop `json:"early_stop,omitempty"` // with scores only for a network

	// Factors and Bounds are as they were given. ClassWeights are in the order of the classes.
	Factors      map[string]float64  `json:"factors,omitempty"`
	Bounds       map[string]Interval `json:"bounds,omitempty"`
	ClassWeights []float64           `json:"class_weights,omitempty"`

	Solver     linear.Solver `json:"solver"`
	Iterations int           `json:"iterations"`
	Passes     float64       `json:"passes"` // over the data, by the solver of the last fit

	Rows    int              `json:"rows"` // used
	Skipped Skipped          `json:"skipped"`
	Columns []table.Decision `json:"columns,omitempty"`
	// Aliased names the features that an unpenalised fit left at zero, because others determine them.
	Aliased []string `json:"aliased,omitempty"`
	// Remarks are the sentences of [Model.Remarks] as the model file has them, with the command's flags for options.
	Remarks []string `json:"remarks,omitempty"`

	Inference *Inference `json:"inference,omitempty"`

	// Validation is nil if the penalty was given.
	Validation *Validation `json:"validation,omitempty"`
}

func (t Training) penalty() linear.Penalty { return linear.Penalty{L1: t.L1, L2: t.L2} }

// Skipped counts the rows that were not used.
type Skipped struct {
	NoTarget   int `json:"no_target"`
	ZeroWeight int `json:"zero_weight"`
	Incomplete int `json:"incomplete"` // had a missing cell, in an unpenalised fit
}

// Validation is the cross-validation that chose the penalty. Because it chose,
// its best score is a little optimistic.
type Validation struct {
	Scheme           validate.Scheme `json:"scheme,omitzero"`
	Folds            int             `json:"folds"`
	Metric           validate.Metric `json:"metric"`        // the one that chose
	Mix              float64         `json:"mix,omitempty"` // L1's share of each point's penalty
	OneStandardError bool            `json:"one_standard_error,omitempty"`
	validate.Curve
	// Baseline is the score of an intercept alone, on the same rows as the curve.
	Baseline validate.Estimates `json:"baseline"`
	// Scores are those of [Training.HeldOut], and NoSkill those of an intercept alone. Unlike
	// the curve they count every held-out row, and no class weights. A model may lack both.
	Scores  validate.Estimates `json:"scores,omitempty"`
	NoSkill validate.Estimates `json:"no_skill,omitempty"`
}

// Family returns the kind of model.
func (m *Model) Family() linear.Family { return m.family }

// kind has the properties of the model's family.
func (m *Model) kind() *family.Family { return family.Of(m.family) }

// perClass reports whether the model has an output for each class.
func (m *Model) perClass() bool { return m.kind().Link == family.Multinomial }

// Target returns the name of the column that the model predicts, or "" for an autoencoder.
func (m *Model) Target() string { return m.target }

// Classes returns the labels in order, or nil if the model predicts a number.
// Logistic coefficients are for the second.
func (m *Model) Classes() []string { return slices.Clone(m.classes) }

// Features returns the name of each feature, such as "age" or "sex=male".
func (m *Model) Features() []string { return m.encoding.Names() }

// Encoding returns the model's way from columns to features, which must not be changed.
func (m *Model) Encoding() *table.Encoding { return m.encoding }

// Training returns how the model was fitted. Its slices and maps must not be changed.
func (m *Model) Training() Training { return m.training }

// Coefficients returns a coefficient for each output and feature, in the data's
// own units, and an intercept for each output. Softmax has an output for each
// class, and every other model has one. A network has none; see [Model.Layers].
func (m *Model) Coefficients() (coef [][]float64, intercept []float64) {
	if m.linear == nil {
		return nil, nil
	}
	for _, list := range m.linear.Coef {
		coef = append(coef, slices.Clone(list))
	}
	return coef, m.linear.InterceptAtZero()
}

// Used lists the features that have a coefficient other than zero, by their place in [Model.Features].
// It is nil for a network.
func (m *Model) Used() []int {
	if m.linear == nil {
		return nil
	}
	return m.linear.Used()
}

// Deviations returns each feature's standard deviation in training. Coefficients
// can be compared once they are multiplied by it. Under L1 it is zero for a
// feature that the model does not use.
func (m *Model) Deviations() []float64 { return slices.Clone(m.deviation) }

// Offset returns the name of the column that is added to the score, or "".
func (m *Model) Offset() string { return m.offset }

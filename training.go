package nadir

import (
	"github.com/nadir/nadir/additive"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/neural"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/validate"
)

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

	// ChoseThreshold says that held-out rows chose [Model.Threshold].
	ChoseThreshold bool `json:"chose_threshold,omitempty"`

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

	Cluster   string     `json:"cluster,omitempty"` // the column of [Options.Cluster]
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

	// A search for terms has one point on its curve. It lists the stages that helped, and what lines alone scored.
	Stages []additive.Stage   `json:"stages,omitempty"`
	Lines  validate.Estimates `json:"lines,omitempty"`
}

// HeldOut returns the score of the rows that were held out to choose the penalty or to stop
// the training, as [Model.Evaluate] would give it. It is nil if there is none.
func (t Training) HeldOut() validate.Estimates {
	switch v := t.Validation; {
	case v != nil && v.Scores != nil:
		return v.Scores
	case v != nil:
		return v.Points[v.Best].Scores
	case t.EarlyStop != nil:
		return t.EarlyStop.Scores
	}
	return nil
}

// Sparsity is the penalty on an autoencoder's codes.
type Sparsity struct {
	Kind   neural.Sparsity `json:"kind"`
	Weight float64         `json:"weight"`
	Rate   float64         `json:"rate,omitempty"` // under [neural.KL]
}

// EarlyStop is the rows that were kept out of training, to stop it by. A network has their scores too, unless it
// started from a model that may have seen them. They are a little optimistic, because those rows chose its weights.
type EarlyStop struct {
	Rows   int                `json:"rows"`
	Scores validate.Estimates `json:"scores,omitempty"`
	Draw   *Draw              `json:"draw,omitempty"`
}

// A Draw says which rows a network has never been trained on, without listing any. Every row draws
// a number from its own cells and the seed, and those that draw below their class's limit are held out.
// A fit that starts from the network draws in the same way, and so finds rows that neither has seen.
type Draw struct {
	Seed  uint64    `json:"seed"`
	Below []float64 `json:"below"` // by class; amounts have one limit
}

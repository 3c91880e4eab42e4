package linear

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/internal/memory"
	"github.com/nadir/nadir/matrix"
)

// A Model scores a row x as Intercept[k] + Σ Coef[k][j]·(x[j] − Center[j]) for
// each output k: one for every class under softmax, and otherwise just one. Its
// methods are safe for concurrent use.
type Model struct {
	Family    Family
	Coef      [][]float64 // in the data's own units
	Intercept []float64
	// Center keeps a column such as 1.7e12 + x from cancelling against the intercept.
	Center []float64
	// Fill stands in for NaN. If it is nil, NaN is refused.
	Fill []float64
}

// Validate checks a model that did not come from a fit.
func (m *Model) Validate() error {
	outputs, features := len(m.Intercept), len(m.Center)
	switch err := m.Family.check(); {
	case err != nil:
		return err
	case outputs == 0 || (outputs > 1) != (m.link() == family.Multinomial) || len(m.Coef) != outputs:
		return fmt.Errorf("a %s model cannot have %d intercepts and %d lists of coefficients", m.Family, outputs, len(m.Coef))
	case m.Fill != nil && len(m.Fill) != features:
		return fmt.Errorf("there are %d features and %d fill values", features, len(m.Fill))
	}
	for _, coef := range m.Coef {
		if len(coef) != features {
			return fmt.Errorf("there are %d features and %d coefficients", features, len(coef))
		}
	}
	for _, values := range append([][]float64{m.Intercept, m.InterceptAtZero(), m.Center, m.Fill}, m.Coef...) {
		if slices.ContainsFunc(values, kernel.NotFinite) {
			return errors.New("the coefficients are too large for float64; put the features in other units")
		}
	}
	return nil
}

func (m *Model) link() family.Link { return family.Of(m.Family).Link }

// InterceptAtZero returns the intercepts that go with uncentred features.
func (m *Model) InterceptAtZero() []float64 {
	intercept := slices.Clone(m.Intercept)
	for k, coef := range m.Coef {
		intercept[k] -= kernel.Dot(coef, m.Center)
	}
	return intercept
}

// Width is the number of values in a prediction: a probability for each class,
// or one mean. An [SVM] has no probabilities, and gives its classes the scores −z and z.
func (m *Model) Width() int {
	if m.link().Binary() {
		return 2
	}
	return len(m.Intercept)
}

// Predict returns [Model.Width] values for each row of x, row after row. The offsets may be nil.
func (m *Model) Predict(ctx context.Context, x matrix.Matrix, offsets []float64) ([]float64, error) {
	values, err := m.Scores(ctx, x, offsets)
	if err != nil {
		return nil, err
	}
	return m.Family.Respond(values, m.Width())
}

// Scores is [Model.Predict] before the link. Two classes have the scores 0 and z, or under [SVM] −z and z.
func (m *Model) Scores(ctx context.Context, x matrix.Matrix, offsets []float64) ([]float64, error) {
	coef := kernel.NewMat[float64](len(m.Center)+1, len(m.Intercept))
	kernel.Divide(ctx, len(m.Center), len(coef.Data), func(from, to int) {
		for k, list := range m.Coef {
			for j := from; j < to; j++ {
				coef.Data[j*coef.Cols+k] = list[j]
			}
		}
	})
	copy(coef.Row(len(m.Center)), m.Intercept)
	return m.scoresBy(ctx, coef.Data, x, offsets)
}

// scoresBy is [Model.Scores] with the coefficients and intercepts laid out as a design's. It does not read m.Coef.
func (m *Model) scoresBy(ctx context.Context, coef []float64, x matrix.Matrix, offsets []float64) ([]float64, error) {
	rows, cols := x.Dims()
	if cols != len(m.Center) || offsets != nil && len(offsets) != rows {
		return nil, fmt.Errorf("a model of %d features cannot predict from %d×%d values and %d offsets", len(m.Center), rows, cols, len(offsets))
	}
	k, width := len(m.Intercept), m.Width()
	if err := memory.Check("holding the predictions", 8*float64(rows*width)); err != nil {
		return nil, err
	}
	centred := design.New(x, design.Transform{Shift: m.Center, Scale: slices.Repeat([]float64{1}, cols), Fill: m.Fill, Ones: true})
	scores := make([]float64, rows*width)
	centred.Sweep(ctx, design.Pass{Outputs: k, Coef: coef, Visit: func(b design.Batch) {
		if offsets != nil && k == 1 {
			kernel.Axpy(1, offsets[b.First:b.End], b.Z.Data)
		}
		m.link().LayOut(scores[b.First*width:b.End*width], b.Z.Data)
	}})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(scores, kernel.NotFinite); at >= 0 {
		return nil, Explain(x, at/width, m.Fill)
	}
	return scores, nil
}

// scoresOf is [Model.Scores] for the model of a design's coefficients, which it spares turning them to and fro.
func (f *formulation) scoresOf(ctx context.Context, fitted []float64, x matrix.Matrix, offsets []float64) ([]float64, error) {
	m, scale, k := f.outline(fitted), f.objective.Design.Scale, f.objective.Outputs
	coef := slices.Concat(fitted[:len(scale)*k], m.Intercept)
	kernel.ScaleRows(kernel.Wrap(len(scale), k, coef), scale)
	return m.scoresBy(ctx, coef, x, offsets)
}

// Used lists the features that have a coefficient other than zero.
func (m *Model) Used() (features []int) {
	for j := range m.Center {
		if slices.ContainsFunc(m.Coef, func(coef []float64) bool { return coef[j] != 0 }) {
			features = append(features, j)
		}
	}
	return features
}

// PredictRow is [Model.Predict] for one row. For many, use a [RowPredictor].
func (m *Model) PredictRow(x []float64, offset float64) ([]float64, error) {
	if len(x) != len(m.Center) {
		return nil, fmt.Errorf("the model has %d features and the row has %d", len(m.Center), len(x))
	}
	return m.RowPredictor()(x, nil, offset)
}

// A RowPredictor predicts one row at a time, and allocates nothing. It is for one goroutine, and its values last
// until the next call. The row has a value for every feature. Unless stored is nil, it lists all that are not zero.
type RowPredictor func(row []float64, stored []int, offset float64) ([]float64, error)

// RowPredictor returns one whose cost follows the row's stored values, if most features have no centre.
func (m *Model) RowPredictor() RowPredictor {
	centred, z := make([]float64, len(m.Center)), make([]float64, len(m.Intercept))
	var active []int
	shifted := sync.OnceValue(func() []int {
		return lists.Filter(lists.UpTo(len(m.Center)), func(j int) bool { return m.Center[j] != 0 })
	})
	centre := func(j int, value float64) float64 {
		if math.IsNaN(value) && m.Fill != nil {
			value = m.Fill[j]
		}
		return value - m.Center[j]
	}
	respond := m.Family.Responder(m.Width(), m.Fill)
	return func(row []float64, stored []int, offset float64) ([]float64, error) {
		const dotLanes = 8 // about how many products a dot product does for the price of a scattered one
		if stored == nil || dotLanes*(len(shifted())+len(stored)) > len(row) {
			for j, value := range row {
				centred[j] = centre(j, value)
			}
			for k, coef := range m.Coef {
				z[k] = kernel.Dot(coef, centred) + m.Intercept[k] + offset
			}
			return respond(z, row)
		}
		active = append(active[:0], shifted()...)
		for _, j := range stored {
			if m.Center[j] == 0 {
				active = append(active, j)
			}
		}
		for k, coef := range m.Coef {
			z[k] = m.Intercept[k] + offset
			for _, j := range active {
				z[k] += coef[j] * centre(j, row[j])
			}
		}
		return respond(z, row)
	}
}

// Responder returns the last step of a [RowPredictor], from a row's outputs z to its prediction.
func (f Family) Responder(width int, fill []float64) func(z, row []float64) ([]float64, error) {
	link, values := family.Of(f).Link, make([]float64, width)
	return func(z, row []float64) ([]float64, error) {
		if link.LayOut(values, z); !slices.ContainsFunc(z, kernel.NotFinite) && link.Invert(values, width) < 0 {
			return values, nil
		}
		return nil, ExplainRow(row, fill)
	}
}

// ExplainRow is [Explain] for a row by itself.
func ExplainRow(row, fill []float64) error {
	x, err := matrix.NewDense(1, len(row), row)
	if err != nil {
		return err
	}
	return Explain(x, 0, fill)
}

// Explain returns the [CellError] or [RowError] for a row that has no finite prediction under these fill values.
func Explain(x matrix.Matrix, row int, fill []float64) (err error) {
	x.Row(row, func(j int, value float64) {
		if err == nil && (math.IsInf(value, 0) || math.IsNaN(value) && fill == nil) {
			err = &CellError{Row: row, Col: j, Value: value}
		}
	})
	return cmp.Or[error](err, &RowError{Row: row, Cause: tooLarge})
}

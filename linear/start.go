package linear

import (
	"fmt"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// StartFrom makes the next fit, which is to be under p, start from a model of the same family and features.
func (f *Fitter) StartFrom(m *Model, p Penalty) error {
	o := &f.objective
	if err := m.Validate(); err != nil {
		return err
	}
	if m.Family != f.options.Family || len(m.Coef) != o.outputs || len(m.Center) != len(o.design.Scale) {
		return fmt.Errorf("a %s model of %d outputs and %d features cannot start from a %s model of %d and %d",
			f.options.Family, o.outputs, len(o.design.Scale), m.Family, len(m.Coef), len(m.Center))
	}
	x, intercept := make([]float64, o.variables()), slices.Clone(m.Intercept)
	intercept[0] -= o.base.Center
	for k, coef := range m.Coef {
		for j, scale := range o.design.Scale {
			if intercept[k] += coef[j] * (o.design.Shift[j] - m.Center[j]); scale != 0 {
				x[j*o.outputs+k] = coef[j] / scale
			}
		}
	}
	copy(x[len(x)-o.intercepts():], intercept)
	if !f.isElastic(p) { // these solvers keep a feature's sum over the classes as they find it
		kernel.RemoveMean(x, o.outputs)
	}
	f.start, f.given = x, x
	return nil
}

// firstPoint is the start of a fit that owes nothing to earlier ones.
func (f *Fitter) firstPoint() []float64 {
	if f.given == nil {
		return f.objective.baselinePoint()
	}
	return slices.Clone(f.given)
}

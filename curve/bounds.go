package curve

import (
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/internal/marquardt"
	"github.com/nadir/nadir/optimize"
)

// Bound sets the bounds of the parameter with the given name. Either may be infinite.
func (m *Model) Bound(name string, lower, upper float64) error {
	j := slices.Index(m.Parameters, name)
	if j < 0 {
		return fmt.Errorf("%q is not among the parameters, which are %s", name, lists.Brief(m.Parameters))
	}
	if err := m.checkBounds(); err != nil {
		return err
	}
	m.bound(j, lower, upper)
	return nil
}

// Fix gives the parameter with that name a known value, in place of any bounds.
func (m *Model) Fix(name string, value float64) error { return m.Bound(name, value, value) }

// Fixed reports whether parameter j has a known value.
func (m *Model) Fixed(j int) bool { return m.bounds().Fixes(j) }

// bound makes new lists, since a copy of the model may share the old ones.
func (m *Model) bound(j int, lower, upper float64) {
	old := m.bounds()
	m.Lower, m.Upper = make([]float64, len(m.Parameters)), make([]float64, len(m.Parameters))
	for k := range m.Parameters {
		m.Lower[k], m.Upper[k] = old.Of(k)
	}
	m.Lower[j], m.Upper[j] = lower, upper
}

func (m *Model) bounds() marquardt.Bounds { return marquardt.Bounds{Lower: m.Lower, Upper: m.Upper} }

func (m *Model) checkBounds() error {
	return m.bounds().Check(len(m.Parameters), func(j int) string { return m.Parameters[j] })
}

// A reduction is a model without its fixed parameters. Any method can fit that, and
// the curve needs no derivative by them, such as that of xⁿ by n where x is negative.
type reduction struct {
	whole *Model
	free  []int
	known []float64 // of all the parameters, with zero for a free one
}

func (m *Model) reduced() reduction {
	r := reduction{whole: m, known: make([]float64, len(m.Parameters))}
	for j := range r.known {
		if m.Fixed(j) {
			r.known[j] = m.Lower[j]
		} else {
			r.free = append(r.free, j)
		}
	}
	return r
}

// model returns a new model of the free parameters.
func (r reduction) model() *Model {
	m := *r.whole
	m.Parameters, m.Lower, m.Upper = kernel.Pick(m.Parameters, r.free), kernel.Pick(m.Lower, r.free), kernel.Pick(m.Upper, r.free)
	if !slices.ContainsFunc(slices.Concat(m.Lower, m.Upper), func(bound float64) bool { return !math.IsInf(bound, 0) }) {
		m.Lower, m.Upper = nil, nil
	}
	if len(r.free) < len(r.known) {
		m.RowWise, m.equation = m.rowWise(), nil
		m.Residuals = func(b autodiff.Value, columns []autodiff.Value) autodiff.Value {
			return r.whole.Residuals(b.Scatter(r.free, len(r.known)).Add(b.Data(r.known)), columns)
		}
	}
	return &m
}

// point returns all the parameters, given the free ones.
func (r reduction) point(b []float64) []float64 { return r.fill(slices.Clone(r.known), b) }

// direction is like [reduction.point], with zeros for the fixed parameters.
func (r reduction) direction(v []float64) []float64 { return r.fill(make([]float64, len(r.known)), v) }

func (r reduction) fill(all, free []float64) []float64 {
	for k, j := range r.free {
		all[j] = free[k]
	}
	return all
}

// settings returns those whose functions are given all the parameters.
func (r reduction) settings(s optimize.Settings) optimize.Settings {
	if trace := s.Trace; trace != nil {
		s.Trace = func(at optimize.Result) { at.X = r.point(at.X); trace(at) }
	}
	if validate := s.Validate; validate != nil {
		s.Validate = func(b []float64) (float64, error) { return validate(r.point(b)) }
	}
	return s
}

package diagnose

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/optimize"
)

// A Landing says what lies beyond a stationary point. Derivatives cannot tell a
// minimum from an inflection, as of x³, the tail of exp(x) or a pole. The zero
// value means that the function rose wherever it was followed.
type Landing struct {
	// Lower is a point further downhill that is clearly lower, if there is one.
	Lower []float64
	// Endless is a downhill direction in which the function never rose, if there is one.
	Endless []float64
	// Pole says that Endless leads at once to where the function drops ever faster, as 1/x does at zero.
	Pole bool
}

// Beyond walks on from the end x of a run that began at start and had the
// tolerance tol: downhill along each axis, and in the direction that the run took.
func Beyond(ctx context.Context, p optimize.Problem, start, x []float64, tol float64) (Landing, error) {
	at, err := evaluate(ctx, p, x)
	if err != nil {
		return Landing{}, err
	}
	began, err := evaluate(ctx, p, box{p.Lower, p.Upper}.clamp(slices.Clone(start)))
	if err != nil {
		return Landing{}, err
	}
	if d := pole(ctx, p, began, at, max(10*tol, 1e-12)); d != nil {
		return Landing{Endless: d, Pole: true}, nil
	}
	for j := range len(x) + 1 {
		d := make([]float64, len(x))
		if j < len(x) {
			d[j] = math.Copysign(max(math.Abs(x[j]), math.Abs(start[j])), -at.Grad[j])
		} else {
			floats.SubTo(d, x, start)
		}
		if !(floats.Dot(at.Grad, d) < 0) {
			continue
		}
		if l := walk(ctx, p, at, d, max(10*tol, 1e-8)); l.Lower != nil || l.Endless != nil {
			return l, nil
		}
	}
	return Landing{}, ctx.Err()
}

// pole returns the axis, if any, on which the last tiny step made a fair share
// of the whole run's fall, and the slope is steeper still.
func pole(ctx context.Context, p optimize.Problem, began, at *optimize.Point, tiny float64) []float64 {
	share := 1e-3*math.Abs(began.F-at.F) + 1e-14*math.Abs(at.F)
	for j, g := range at.Grad {
		back := slices.Clone(at.X)
		back[j] += math.Copysign(tiny*max(math.Abs(at.X[j]), math.Abs(began.X[j])), g)
		bySlope := g * (box{p.Lower, p.Upper}.clamp(back)[j] - at.X[j])
		if bySlope <= share {
			continue
		}
		if there, err := optimize.Evaluate(ctx, p, back); err == nil && there.F-at.F > share+noise(there) && there.F-at.F < bySlope/2 {
			return floats.SubTo(back, at.X, back)
		}
	}
	return nil
}

// noise is the size of a change in F that says nothing about the function.
func noise(at *optimize.Point) float64 { return 4*at.Rounding + 1e-14*math.Abs(at.F) + 1e-300 }

// walk takes ever longer steps along d, until the function rises or ends.
func walk(ctx context.Context, p optimize.Problem, from *optimize.Point, d []float64, first float64) (l Landing) {
	last := from
	for step := first; step < max(4, 2*first); step *= 4 {
		x := floats.AddScaledTo(make([]float64, len(d)), from.X, step, d)
		if !slices.Equal(x, box{p.Lower, p.Upper}.clamp(slices.Clone(x))) {
			return l
		}
		next, err := optimize.Evaluate(ctx, p, x)
		if err != nil || next.F > last.F+noise(next) || floats.Dot(next.Grad, d) > 0 {
			return l
		}
		if last = next; next.F < from.F-noise(from) {
			l.Lower = x
		}
	}
	l.Endless = d
	return l
}

package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/nadir/nadir/diagnose"
	"github.com/nadir/nadir/optimize"
)

// figures are the rows of the table of conditioning, and its keys in JSON.
var figures = []struct {
	key, words string
	of         func(*diagnose.Conditioning) float64
}{
	{"least", "least eigenvalue", func(c *diagnose.Conditioning) float64 { return c.Least.Value }},
	{"greatest", "greatest eigenvalue", func(c *diagnose.Conditioning) float64 { return c.Greatest.Value }},
	{"kappa", "condition number κ", func(c *diagnose.Conditioning) float64 { return c.Kappa }},
	{"max_step", "gradient descent: largest stable step", func(c *diagnose.Conditioning) float64 { return c.MaxStep }},
	{"step", "  best step", func(c *diagnose.Conditioning) float64 { return c.Step }},
	{"rate", "  rate (κ−1)/(κ+1)", func(c *diagnose.Conditioning) float64 { return c.Rate }},
	{"momentum_step", "with momentum: best step", func(c *diagnose.Conditioning) float64 { return c.MomentumStep }},
	{"momentum", "  best momentum", func(c *diagnose.Conditioning) float64 { return c.Momentum }},
	{"momentum_rate", "  rate (√κ−1)/(√κ+1)", func(c *diagnose.Conditioning) float64 { return c.MomentumRate }},
}

func (d *diagnosis) describe(p *page) {
	for line := range strings.SplitSeq(d.subject, "\n") {
		p.line(line)
	}
	p.line()
	p.line("Derivatives, against central differences at the start")
	p.line("  gradient", d.describeCheck(d.Gradient))
	p.line("  Hessian product", d.describeCheck(d.Hessian))
	p.line()
	p.linef("Convexity is %s: %s.", d.Convexity.Verdict, d.Convexity.Reason)
	if w := d.Convexity.Witness; w != nil {
		if d.onData {
			p.line("  Its ends, a and b, are two sets of weights, which --json gives.")
		} else {
			p.line("  a", d.brief(w.A))
			p.line("  b", d.brief(w.B))
		}
		p.linef("  With t = %g, f(t·a + (1−t)·b) is %s and t·f(a) + (1−t)·f(b) is only %s.",
			w.T, tenDigits(w.Value), tenDigits(w.Chord))
		if d.curvesDown() && !d.onData {
			p.linef("  At the start it curves downward along %s.", d.brief(d.Conditioning.Least.Vector))
		}
	}
	p.line()
	d.describeConditioning(p)
}

func (d *diagnosis) curvesDown() bool {
	return d.Convexity.Verdict == diagnose.Refuted && math.IsNaN(d.Conditioning.Kappa)
}

func (d *diagnosis) describeCheck(c optimize.Check) string {
	switch {
	case c.Checked == 0:
		return "not checked, since the start is at the edge of the domain"
	case c.OK():
		return fmt.Sprintf("agrees in %s; the worst is %s, by %.0e", count(c.Checked, "coordinate"), d.names[c.Coordinate], c.Error)
	default:
		return fmt.Sprintf("DISAGREES in %s: it is %.6g and differences give %.6g", d.names[c.Coordinate], c.Claimed, c.Measured)
	}
}

func (d *diagnosis) describeConditioning(p *page) {
	heading, places := []string{"Conditioning", "at the start"}, []*diagnose.Conditioning{&d.Conditioning}
	if d.atMinimum != nil {
		heading, places = append(heading, "at the minimum"), append(places, d.atMinimum)
	}
	p.line(heading...)
	for _, figure := range figures {
		cells := []string{"  " + figure.words}
		for _, c := range places {
			cells = append(cells, describeFigure(figure.of(c)))
		}
		p.line(cells...)
	}
	p.line()
	for i, c := range places {
		switch {
		case math.IsNaN(c.Kappa):
			p.linef("The Hessian has negative curvature %s, so no step is best there.", heading[i+1])
		case math.IsInf(c.Kappa, 1):
			p.linef("The Hessian is singular %s, as far as float64 can tell.", heading[i+1])
		case !c.Converged:
			p.linef("The eigenvalues %s had not settled after %d products, so κ may be larger.", heading[i+1], c.Iterations)
		case c.Rate > 0.5:
			p.linef("A tenfold gain %s takes %.0f steps of gradient descent, or %.0f with momentum.",
				heading[i+1], stepsToTenfold(c.Kappa), stepsToTenfold(math.Sqrt(c.Kappa)))
		}
	}
	switch {
	case d.atMinimum == nil:
		p.linef("No minimum was examined (%s): %s.", d.end.Status, d.end.Reason)
	case !d.onData:
		p.linef("The minimum reached is %s, at %s.", tenDigits(d.end.F), d.brief(d.end.X))
	}
}

// stepsToTenfold is the number of steps that divide the error by ten, at the rate (k−1)/(k+1).
func stepsToTenfold(k float64) float64 { return math.Ceil(-math.Ln10 / math.Log1p(-2/(k+1))) }

// describeFigure gives a rate that is close to 1 enough digits to tell it from 1.
func describeFigure(v float64) string {
	switch {
	case math.IsNaN(v):
		return "none"
	case math.IsInf(v, 0):
		return "infinite"
	case v > 0.99 && v < 1-1e-15:
		return fmt.Sprintf("%.*f", min(16, 2-int(math.Log10(1-v))), v)
	default:
		return fourDigits(v)
	}
}

func (d *diagnosis) object() map[string]any {
	convexity := map[string]any{"verdict": d.Convexity.Verdict, "reason": d.Convexity.Reason, "witness": nil, "direction": nil}
	if w := d.Convexity.Witness; w != nil {
		convexity["witness"] = map[string]any{
			"a": assignment{d.names, w.A}, "b": assignment{d.names, w.B}, "t": w.T, "value": w.Value, "chord": w.Chord,
		}
	}
	if d.curvesDown() {
		convexity["direction"] = assignment{d.names, d.Conditioning.Least.Vector}
	}
	return map[string]any{
		"gradient": d.checkObject(d.Gradient), "hessian": d.checkObject(d.Hessian), "convexity": convexity,
		"start": d.placeObject(d.start, &d.Conditioning), "minimum": d.placeObject(d.end.X, d.atMinimum),
	}
}

func (d *diagnosis) checkObject(c optimize.Check) map[string]any {
	if c.Checked == 0 {
		return nil
	}
	return map[string]any{
		"ok": c.OK(), "checked": c.Checked, "worst": d.names[c.Coordinate],
		"error": orNull(c.Error), "claimed": orNull(c.Claimed), "measured": orNull(c.Measured),
	}
}

func (d *diagnosis) placeObject(x []float64, c *diagnose.Conditioning) map[string]any {
	if c == nil {
		return nil
	}
	place := map[string]any{"settled": c.Converged}
	if !d.onData {
		place["point"] = assignment{d.names, x}
	}
	for _, figure := range figures {
		place[figure.key] = orNull(figure.of(c))
	}
	return place
}

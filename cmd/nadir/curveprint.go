package main

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/nadir/nadir/curve"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/internal/wording"
	"github.com/nadir/nadir/optimize"
)

func curveObject(model *curve.Model, result curve.Result) object {
	covariance := lists.Map(lists.UpTo(len(model.Parameters)), func(j int) member {
		return member{model.Parameters[j], assignment(model.Parameters, result.Covariance[j])}
	})
	members := object{
		{"rss", orNull(result.RSS)}, {"parameters", assignment(model.Parameters, result.X)},
		{"stderr", assignment(model.Parameters, result.StdErr)}, {"undetermined", append([]string{}, result.Undetermined...)},
		{"on_bound", append([]string{}, result.OnBound...)}, {"covariance", object(covariance)},
		{"rows", model.Rows()}, {"degrees_of_freedom", result.DegreesOfFreedom},
	}
	if result.Delta > 0 {
		members = append(members, object{{"delta", result.Delta}, {"outliers", lists.Map(result.Outliers, model.Where)}}...)
	}
	return descentObject(result.Result, members)
}

func describeCurve(p *page, model *curve.Model, result curve.Result) {
	p.line("Parameter", "Estimate", "Standard error")
	for j, name := range model.Parameters {
		stderr := "none"
		switch {
		case model.Fixed(j):
			stderr = "fixed"
		case slices.Contains(result.OnBound, name):
			stderr = "on its bound"
		case !math.IsNaN(result.StdErr[j]):
			stderr = fourDigits(result.StdErr[j])
		}
		p.line("  "+name, tenDigits(result.X[j]), stderr)
	}
	p.line()
	describeMisfit(p, model, result)
	if result.Status == optimize.Converged && result.Undetermined != nil {
		p.linef("The data do not determine %s: other values fit as well.", lists.Join(result.Undetermined))
	}
	if result.OnBound != nil && slices.ContainsFunc(result.StdErr, func(e float64) bool { return e > 0 }) {
		p.linef("The standard errors take %s to be known.", lists.Join(result.OnBound))
	}
	describeDescent(p, result.Result, result.Runs)
}

func describeMisfit(p *page, model *curve.Model, result curve.Result) {
	rows, freedom := count(model.Rows(), "row"), float64(result.DegreesOfFreedom)
	squares := fmt.Sprintf("The residual sum of squares is %s on %s", tenDigits(result.RSS), rows)
	switch {
	case result.Delta > 0:
		kind := wording.Capital(string(model.Loss.Kind))
		p.linef("The %s loss is %s on %s, with a delta of %s.", kind, tenDigits(2*result.F), rows, fourDigits(result.Delta))
		if len(result.Outliers) > 0 {
			p.linef("Far from the curve: %s.", lists.Brief(lists.Map(result.Outliers, model.Where)))
		}
	case model.KnownErrors && freedom > 0 && result.Status == optimize.Converged:
		p.linef("Chi-square is %s on %s, or %s for each degree of freedom (p = %s).", tenDigits(result.RSS), rows,
			fourDigits(result.RSS/freedom), fourDigits(distuv.ChiSquared{K: freedom}.Survival(result.RSS)))
	case model.KnownErrors:
		p.linef("Chi-square is %s on %s.", tenDigits(result.RSS), rows)
	case freedom > 0:
		p.linef("%s; the residual standard deviation is %s.", squares, fourDigits(math.Sqrt(result.RSS/freedom)))
	default:
		p.linef("%s, which leave none to estimate the errors from.", squares)
	}
}

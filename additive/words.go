package additive

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
)

// addWords gives the words a variance, in units of the noise's. They are too many to backfit, or to learn that from.
func (f *fit) addWords(words *basis, variance float64) {
	if f.terms[len(f.terms)-1].basis != words {
		f.terms = append(f.terms, f.newTerm(words))
	}
	f.terms[len(f.terms)-1].variance = variance * f.dispersion / f.base.Curvature
}

// hasWordsAlone reports whether the features are all words, and the fit has their term.
func (f *fit) hasWordsAlone() bool {
	_, features := f.data.X.Dims()
	last := f.terms[len(f.terms)-1]
	return last.group == wordGroup && last.size == features
}

// minimizeWords is [fit.minimize] for words alone. That is a plain ridge, which package linear fits by its dual.
// On banking77, with 77 classes, that is several times as fast.
func (f *fit) minimizeWords(ctx context.Context, o *objective, s optimize.Settings) (optimize.Result, error) {
	name, penalty := linear.Family(f.family.Name), linear.Penalty{L2: o.ridges[1]}
	fitter, err := linear.NewFitter(ctx, o.data, linear.Options{Family: name, Delta: cmp.Or(o.base.Delta, o.base.Width), Settings: s})
	if err == nil {
		err = fitter.StartFrom(f.model(ctx, o.likelihood).Lines, penalty)
	}
	if err != nil {
		return optimize.Result{Status: optimize.Failed}, err
	}
	fit, err := fitter.FitPenalty(ctx, penalty)
	run := optimize.Result{Status: fit.Status, Reason: fit.Reason, F: fit.Objective, Gap: fit.Gap, Iterations: fit.Iterations, Passes: fit.Passes}
	if o.solver = fit.Solver; fit.Model == nil {
		run.Status = optimize.Failed
		return run, err
	}
	intercept, words := fit.Model.InterceptAtZero(), f.terms[1].coef
	intercept[0] -= o.base.Center
	floats.SubTo(f.terms[0].coef, intercept, o.base.Intercept)
	for k, coef := range fit.Model.Coef {
		for j, value := range coef {
			words[j*len(intercept)+k] = value
		}
	}
	return run, err
}

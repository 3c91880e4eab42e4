package family

import (
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/validate"
)

// A Parameter tells apart the members of a family, as Tweedie's power does. It travels in the name, as in
// "tweedie(1.2)", so whatever is told the family knows the whole loss. The bare name has the default.
type Parameter struct {
	Name  string
	Value float64
	// Estimate is set if the rows are to decide the value, which has not been given. It returns the likeliest value for
	// rows that have these scores, and starts its search from a guess.
	Estimate func(t Targets, scores []float64, guess float64) float64
	// Fitted says that the value counts among the model's parameters, as one that is usually estimated.
	Fitted bool

	takes  func(value float64) bool
	member func(value float64) Family
}

// at returns the member of a family that has a value, under the family's bare name.
func (p Parameter) at(value float64) Family {
	f := p.member(value)
	p.Value, f.Parameter = value, &p
	return f
}

// NameWith returns the name of the member of a family that has a value.
func NameWith(base string, value float64) string {
	return base + "(" + strconv.FormatFloat(value, 'g', -1, 64) + ")"
}

// parse returns the member that has a name from [NameWith].
func (f *Family) parse(name string) *Family {
	text, closed := strings.CutSuffix(name[len(f.Name)+1:], ")")
	value, err := strconv.ParseFloat(text, 64)
	if !closed || err != nil || f.Parameter == nil || !f.Parameter.takes(value) {
		return &none
	}
	member := f.Parameter.at(value)
	member.Name, member.Parameter.Estimate = name, nil
	return &member
}

// Estimated reports whether the family has a parameter that is usually estimated.
func (f *Family) Estimated() bool { return f.Parameter != nil && f.Parameter.Fitted }

// Revise returns the name of the member that held-out predictions make likeliest, if they clearly reject this one.
// Otherwise it keeps the estimate that it has, which may be from more rows. The family must be [Family.Estimated].
func (f *Family) Revise(held validate.Predictions) string {
	const clearly = 3 // in log-likelihood, which chance gains about one time in seventy
	t := Targets{Y: held.Y, Weights: slices.Repeat([]float64{1}, len(held.Y))}
	copy(t.Weights, held.Weights)
	floats.Scale(1/floats.Sum(t.Weights), t.Weights)
	likelihood := func(member *Family) float64 {
		loss := t.Sum(func(i int) float64 { return t.Weights[i] * member.Deviance(held.Logs[i], t.Y[i]) / 2 })
		return member.Likelihood.Log(t, float64(len(t.Y)), loss)
	}
	base, _, _ := strings.Cut(f.Name, "(")
	likeliest := Of(NameWith(base, Of(base).Parameter.Estimate(t, held.Logs, f.Parameter.Value)))
	if likeliest.Estimated() && likelihood(likeliest) > likelihood(f)+clearly {
		return likeliest.Name
	}
	return f.Name
}

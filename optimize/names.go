package optimize

import (
	"fmt"
	"strings"
)

// Tuning holds the parameters of all the named methods. Each method reads those
// that it has, and works out for itself any that is zero.
type Tuning struct {
	// Batching has the step, which the other methods with a fixed step read too.
	Batching
	Sampling
	Schedule Schedule
	Average  bool
	Momentum float64 // also Adam's first
	Memory   int     // the steps that L-BFGS remembers
}

// named is the one table of the methods' names.
var named = []struct {
	name   string
	method func(Tuning) Method
}{
	{"lbfgs", func(t Tuning) Method { return LBFGS{Memory: t.Memory} }},
	{"newton", func(Tuning) Method { return Newton{} }},
	{"newton-cg", func(Tuning) Method { return NewtonCG{} }},
	{"subsampled-newton", func(t Tuning) Method { return SubsampledNewton{t.Sampling} }},
	{"subsampled-lbfgs", func(t Tuning) Method { return SubsampledLBFGS{Sampling: t.Sampling, Memory: t.Memory} }},
	{"dynamic-newton", func(t Tuning) Method { return DynamicNewton{Sampling: t.Sampling} }},
	{"sgd", func(t Tuning) Method { return SGD{Batching: t.Batching, Schedule: t.Schedule, Average: t.Average} }},
	{"adam", func(t Tuning) Method { return Adam{Batching: t.Batching, Schedule: t.Schedule, Beta1: t.Momentum} }},
	{"svrg", func(t Tuning) Method { return SVRG{t.Batching} }},
}

// Names lists the names that [Named] takes.
func Names() []string {
	names := make([]string, len(named))
	for i, entry := range named {
		names[i] = entry.name
	}
	return names
}

// Named returns a method by the name that the command line has for it.
func Named(name string, t Tuning) (Method, error) {
	for _, entry := range named {
		if entry.name == name {
			return entry.method(t), nil
		}
	}
	return nil, fmt.Errorf("there is no solver %q; there are %s", name, strings.Join(Names(), ", "))
}

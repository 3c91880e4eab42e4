package optimize

import (
	"fmt"
	"strings"
)

// Tuning holds the parameters of all the named methods. Each method reads those
// that it has, and works out for itself any that is zero.
type Tuning struct {
	Batching  // its Step is also that of gradient descent
	Sampling  // its CGSteps are also those of Newton-CG
	Forcing   Forcing
	Nonconvex Nonconvex
	Schedule  Schedule
	Average   bool
	Momentum  float64 // also Adam's first
	Memory    int     // the steps that L-BFGS remembers
}

// named is the one table of the methods' names.
var named = []struct {
	name   string
	method func(Tuning) Method
}{
	{"lbfgs", func(t Tuning) Method { return LBFGS{Memory: t.Memory} }},
	{"newton", func(Tuning) Method { return Newton{} }},
	{"newton-cg", func(t Tuning) Method {
		return NewtonCG{Forcing: t.Forcing, Nonconvex: t.Nonconvex, MaxSteps: t.CGSteps}
	}},
	{"trust-region", func(Tuning) Method { return TrustRegion{} }},
	{"gauss-newton", func(t Tuning) Method {
		return NewtonCG{Forcing: t.Forcing, Nonconvex: GaussNewton, MaxSteps: t.CGSteps}
	}},
	{"hessian-free", func(t Tuning) Method { return HessianFree{MaxSteps: t.CGSteps, Share: t.Share} }},
	{"subsampled-newton", func(t Tuning) Method { return SubsampledNewton{t.Sampling} }},
	{"subsampled-lbfgs", func(t Tuning) Method { return SubsampledLBFGS{Sampling: t.Sampling, Memory: t.Memory} }},
	{"dynamic-newton", func(t Tuning) Method { return DynamicNewton{Sampling: t.Sampling} }},
	{"gd", func(t Tuning) Method { return GradientDescent{Step: t.Step} }},
	{"gd-linesearch", func(Tuning) Method { return SteepestDescent{} }},
	{"momentum", func(t Tuning) Method { return Momentum{Step: t.Step, Momentum: t.Momentum} }},
	{"nesterov", func(t Tuning) Method { return Nesterov{Step: t.Step, Momentum: t.Momentum} }},
	{"cg", func(Tuning) Method { return NonlinearCG{} }},
	{"cd", func(Tuning) Method { return CoordinateDescent{} }},
	{"sgd", func(t Tuning) Method { return SGD{Batching: t.Batching, Schedule: t.Schedule, Average: t.Average} }},
	{"adam", func(t Tuning) Method {
		return Adam{Batching: t.Batching, Schedule: t.Schedule, Beta1: t.Momentum, Average: t.Average}
	}},
	{"svrg", func(t Tuning) Method { return SVRG{t.Batching} }},
	{"fista", func(Tuning) Method { return FISTA{} }},
	{"owlqn", func(t Tuning) Method { return OWLQN{Memory: t.Memory} }},
	{"orthant-newton", func(t Tuning) Method { return OrthantNewton{HessianShare: t.Share, MaxSteps: t.CGSteps} }},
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

package optimize

import (
	"fmt"

	"github.com/nadir/nadir/internal/lists"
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

type namedMethod struct {
	name   string
	method Method
}

// named is the one table of the methods' names.
func named(t Tuning) []namedMethod {
	return []namedMethod{
		{"lbfgs", LBFGS{Memory: t.Memory}},
		{"newton", Newton{}},
		{"newton-cg", NewtonCG{Forcing: t.Forcing, Nonconvex: t.Nonconvex, MaxSteps: t.CGSteps}},
		{"trust-region", TrustRegion{}},
		{"gauss-newton", NewtonCG{Forcing: t.Forcing, Nonconvex: GaussNewton, MaxSteps: t.CGSteps}},
		{"hessian-free", HessianFree{MaxSteps: t.CGSteps, Share: t.Share}},
		{"subsampled-newton", SubsampledNewton{t.Sampling}},
		{"subsampled-lbfgs", SubsampledLBFGS{Sampling: t.Sampling, Memory: t.Memory}},
		{"dynamic-newton", DynamicNewton{Sampling: t.Sampling}},
		{"gd", GradientDescent{Step: t.Step}},
		{"gd-linesearch", SteepestDescent{}},
		{"momentum", Momentum{Step: t.Step, Momentum: t.Momentum}},
		{"nesterov", Nesterov{Step: t.Step, Momentum: t.Momentum}},
		{"cg", NonlinearCG{}},
		{"cd", CoordinateDescent{}},
		{"sgd", SGD{Batching: t.Batching, Schedule: t.Schedule, Average: t.Average}},
		{"adam", Adam{Batching: t.Batching, Schedule: t.Schedule, Beta1: t.Momentum, Average: t.Average}},
		{"svrg", SVRG{t.Batching}},
		{"fista", FISTA{}},
		{"owlqn", OWLQN{Memory: t.Memory}},
		{"orthant-newton", OrthantNewton{HessianShare: t.Share, MaxSteps: t.CGSteps}},
	}
}

// Names lists the names that [Named] takes.
func Names() []string {
	return lists.Map(named(Tuning{}), func(entry namedMethod) string { return entry.name })
}

// Named returns a method by the name that the command line has for it.
func Named(name string, t Tuning) (Method, error) {
	for _, entry := range named(t) {
		if entry.name == name {
			return entry.method, nil
		}
	}
	return nil, fmt.Errorf("there is no solver %q; there are %s", name, lists.Join(Names()))
}

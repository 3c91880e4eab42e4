package linear

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/linear/internal/dualcd"
	"github.com/nadir/nadir/linear/internal/glm"
	"github.com/nadir/nadir/linear/internal/hessian"
	"github.com/nadir/nadir/optimize"
)

// This file has every rule by which [Auto] chooses. Costs are counts of arithmetic, so the same data gets the same choice.

// auto returns the method that [Auto] stands for, and the solver's own name.
func (p *problem) auto(o Options) (optimize.Method, Solver, error) {
	solver := quickest(p.Planner(), p.nonsmooth)
	lbfgs, _, err := p.method(LBFGS, o)
	switch {
	case solver == DualCD:
		return dualcd.Method{Evaluator: p.Evaluator, Prove: p.smoothGap, Fallback: lbfgs, Slow: dualIsSlow(p.Objective)}, solver, err
	case solver == LBFGS && suitsMixedPrecision(p.Objective):
		return mixedPrecision{p, lbfgs}, solver, err
	default:
		return p.method(solver, o)
	}
}

// quickest has this evidence, from LIBSVM's real data sets, in times as a multiple of its choice's:
//   - Under L1 on six (a9a, w8a, phishing, colon, dna, satimage), cd took 3.8 to 46 and owlqn 0.63 to 8.3.
//   - On four small ones (heart, german, svmguide1, ijcnn1), lbfgs and newton-cg took 0.7 to 1.2 of a few milliseconds.
//   - On nine larger ones (a9a, w8a, phishing, splice, vehicle, satimage, letter, dna, usps), newton took 1.2 to 16
//     and newton-cg 1.0 to 1.5.
//   - Under the squared hinge on four (a9a, w8a, phishing, splice), lbfgs took 1.1 to 1.5.
func quickest(o hessian.Planner, nonsmooth bool) Solver {
	exactWithin := func(passes float64) bool {
		return o.ExactCost() <= max(passes*o.Design.PassCost(o.Outputs), hessian.NegligibleCost)
	}
	switch {
	case nonsmooth:
		return ProxNewton
	case o.Penalised() && exactWithin(hessian.CheapPasses):
		return Newton
	case suitsDual(o):
		return DualCD
	case o.Penalised() && !o.Base.Piecewise:
		return LBFGS
	// With no penalty each late iteration pays for a proof, so they had better be few.
	// If the curvature jumps, what L-BFGS remembers is soon out of date.
	case exactWithin(hessian.ProofBudget):
		return Newton
	default:
		return NewtonCG
	}
}

// suitsDual reports whether the dual is likely to be the quicker way. Dense rows tend to be too much alike for it.
func suitsDual(o hessian.Planner) bool {
	// Beyond this, its one core and its jumps through the data, which may be on disk, outweigh the passes saved.
	const costliestPass = 2e10
	x := o.Design
	rows, width, pass := x.Rows(), x.Width(), x.PassCost(o.Outputs)
	if !x.Local() || !x.Sparse() || slices.Contains(o.L2[:len(x.Scale)], 0) || pass > costliestPass {
		return false
	}
	if rows < width { // the dual is the smaller problem: on news20 and sector, L-BFGS took 4.9 and 5.8 times as long
		return o.WoodburyCost() > hessian.ProofBudget*pass
	}
	// Dual descent needs about 1 + κ/n epochs, where κ is the condition number (Shalev-Shwartz and Zhang, 2013).
	// Within these limits it was 1.0 to 2.0 times as fast as L-BFGS, in ten fits of news20, sector, banking77 and SMS spam.
	// On those under κ/n = 0.22 it was up to 2.4 times as slow, and 3 times on InstEval, which has 18 rows for each feature.
	const maxRowsPerFeature, minConditionPerRow, maxConditionPerRow = 3, 0.5, 30
	conditionPerRow := 0.0
	for j, scale := range x.Scale {
		if scale != 0 {
			conditionPerRow += o.Base.Curvature / (o.L2[j] * float64(rows))
		}
	}
	return rows < maxRowsPerFeature*width && conditionPerRow > minConditionPerRow && conditionPerRow < maxConditionPerRow &&
		o.Plan(hessian.ProofBudget).Shape == hessian.Diagonal
}

// dualIsSlow judges by the gains of the second half of the epochs so far. L-BFGS needs about the square root of
// as many steps, so it wins in the end, but later if its long vectors make each step dear.
func dualIsSlow(o *glm.Objective) func(gains []float64) bool {
	const fewestEpochs, perVariable = 8, 400 // the cost of a step of L-BFGS, beside its pass
	dearer := 1 + perVariable*float64(o.Variables())/o.Design.PassCost(o.Outputs)
	rate := 1 - 0.12/(dearer*dearer)
	return func(gains []float64) bool {
		n := len(gains)
		return n >= fewestEpochs && !(gains[n-1] < gains[n-1-n/2]*math.Pow(rate, float64(n/2)))
	}
}

// suitsMixedPrecision reports whether a pass is mostly products, and long enough to matter.
// It took 0.91 of the time on Fashion-MNIST and on usps.
func suitsMixedPrecision(o *glm.Objective) bool {
	x := o.Design
	return o.Penalised() && !x.Sparse() && o.Outputs >= 4 && x.Width() >= 32 && x.PassCost(o.Outputs) > 10*hessian.NegligibleCost
}

// affordableMemory is how many steps L-BFGS remembers. Each is four more reads of a vector, which for sparse data can outweigh the pass.
func affordableMemory(o *glm.Objective) int {
	return int(min(max(o.Design.PassCost(o.Outputs)/(64*float64(o.Variables()+1)), 6), 20))
}

// suitsQR reports whether the design can be copied and orthogonalised in about a second.
func suitsQR(o hessian.Planner) bool {
	n, width := float64(o.Design.AllRows()), float64(o.Design.Width())
	return n*width <= min(2e7, o.MatrixRoom()/2) && max(n, width)*width*width <= 2e9
}

// suitsGram reports whether a path of L1 penalties gains from holding its Hessian as a matrix: that is no larger than
// the data, and under softmax the pairs of classes are few. On 21 real data sets that pass this test, from german to
// letter, a search took 0.1 to 0.7 of the time that it takes by columns.
func suitsGram(o *glm.Objective) bool {
	const widest, passes = 2000, 30
	x := o.Design
	rows, width, pairs := float64(x.Rows()), float64(x.Width()), float64(o.Outputs*(o.Outputs-1)/2)
	return width <= widest && width*width <= rows*(x.PerRow()+1) && pairs*(10*rows+30*width*width) <= passes*x.PassCost(o.Outputs)
}

// suitsGramUnderL2 is [suitsGram] for ridge, where least squares has a [RidgePath] instead. In two dozen searches on real data,
// the best score never moved by 0.01%, and most took 0.4 to 0.9 of the time. Mushrooms, whose classes separate, took 1.3.
// Small tables, such as titanic and concrete, gained nothing, so their folds keep their proofs.
func suitsGramUnderL2(o *glm.Objective) bool {
	const fewestRows = 1500
	return o.Outputs == 1 && !o.Base.Quadratic && o.Design.Local() && o.Design.Rows() >= fewestRows && suitsGram(o)
}

// ridgeCosts returns those of a fold's [RidgePath] by each method. On five real tables (Ames, King County,
// California, diamonds and bikes) the lesser was the quicker, by 1.1 to 2.4 times. On motor claims by postcode,
// which need few steps, it took 1.7 times as long.
func ridgeCosts(x *design.Design) (byFactors, bySpaces float64) {
	const penalties, likelySteps, entryCost = 15, 200, 16
	rows, width := float64(x.Rows()), float64(x.Width())
	return rows*x.GramCost(false) + penalties*width*width*width/3, min(likelySteps, 2*width) * rows * (x.PerRow() + 1) * entryCost
}

// suitsSharedPass reports whether folds gain from [Advance]: they are wide, so checking their features is most of the work.
// It took 0.76 to 0.8 of the time on colon, NCI60, and a Fashion-MNIST image fitted by 20,000 others.
func suitsSharedPass(fitters []*Fitter, p Penalty) bool {
	const mostSlopes = 1 << 22
	var designs []*design.Design
	for _, f := range fitters {
		x, solver := f.objective.Design, f.options.Solver
		if !solver.isAuto() && solver != ProxNewton || !x.Local() || f.objective.Outputs != fitters[0].objective.Outputs ||
			x.Width() < x.Rows() || len(fitters)*x.Width()*f.objective.Outputs > mostSlopes {
			return false
		}
		designs = append(designs, x)
	}
	return p.L1 > 0 && len(fitters) > 1 && design.Shareable(designs)
}

// fallbacks lists the solvers to turn to if the first choice gives up, the cheapest first.
// Under a tiny penalty a preconditioner can lose the digits that a factor of the whole Hessian keeps.
func fallbacks(o hessian.Planner, first Solver) []Solver {
	return slices.DeleteFunc([]Solver{NewtonCG, Newton, LBFGS}, func(s Solver) bool {
		return s == first || s == Newton && math.IsInf(o.ExactCost(), 1)
	})
}

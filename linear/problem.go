package linear

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/memory"
	"github.com/nadir/nadir/linear/internal/glm"
	"github.com/nadir/nadir/linear/internal/hessian"
	"github.com/nadir/nadir/linear/internal/proof"
	"github.com/nadir/nadir/linear/internal/proxnewton"
	"github.com/nadir/nadir/optimize"
)

// A workspace is what one fit leaves behind to make the next quicker. It serves one design and loss.
type workspace struct {
	hessians   *hessian.Cache
	warm       *glm.Point
	proxNewton *proxnewton.Solver // nil until a fit needs it
}

func newWorkspace(seed uint64) *workspace { return &workspace{hessians: &hessian.Cache{Seed: seed}} }

func (w *workspace) trim(bytes int) {
	if w.proxNewton != nil {
		w.proxNewton.Trim(bytes)
	}
}

// A problem presents an objective to package optimize, with its preconditioners and its proof, for one fit.
type problem struct {
	*glm.Evaluator
	*workspace
	nonsmooth   bool // see [Options.nonsmooth]
	alwaysProve bool // even if the run ends for some other reason than its gap

	single                     bool    // see [mixedPrecision]
	failedEstimate, failedWant float64 // of the last proof that was tried under a nonsmooth penalty
}

func (w *workspace) problem(o *glm.Objective) *problem {
	w.hessians.Begin(o)
	return &problem{Evaluator: o.Evaluator(w.warm), workspace: w, alwaysProve: true}
}

// close ends the fit. It keeps no more than a small warm start, since folds take turns and need not all hold a state.
func (p *problem) close() {
	if p.warm = p.Close(); p.nonsmooth {
		p.warm = nil
	}
	p.hessians.End()
}

// Planner estimates the costs of the Hessian.
func (p *problem) Planner() hessian.Planner { return p.hessians.Planner(p.Objective) }

// workingSets returns the solver that works by columns.
func (p *problem) workingSets() *proxnewton.Solver {
	if p.proxNewton == nil {
		p.proxNewton = proxnewton.New(p.Design, p.hessians.Seed)
	}
	if p.proxNewton.Evaluator != p.Evaluator {
		p.proxNewton.Begin(p.Evaluator)
	}
	return p.proxNewton
}

// describe returns all that the methods of package optimize can use.
func (p *problem) describe() optimize.Problem {
	return p.Problem(func(ctx context.Context, x []float64) (*optimize.Point, error) {
		evaluate := p.At
		if p.mayUseSingle(x) {
			evaluate = p.InSingle
		}
		at, err := evaluate(ctx, x)
		if err != nil {
			return nil, err
		}
		return p.present(at), nil
	})
}

func (p *problem) present(at *glm.Point) *optimize.Point {
	point := at.Derivatives()
	point.GaussNewton = point.Hessian
	if !p.nonsmooth || p.Outputs == 1 { // these take a feature's coefficients to sum to zero, as L2 alone has them
		point.DenseHessian = func() ([]float64, error) { return p.hessians.Dense(at) }
		point.Precondition = func(passes float64) (optimize.Preconditioner, error) { return p.hessians.Precondition(at, passes) }
	}
	switch {
	case at.Single:
		p.presentSingle(at, point)
	case p.nonsmooth:
		point.Gap = func(want float64) (float64, error) { return p.nonsmoothGap(at, want) }
	default:
		point.Gap = func(want float64) (float64, error) { return p.smoothGap(at, nil, want) }
	}
	return point
}

func (p *problem) smoothGap(at *glm.Point, dualScores []float64, want float64) (float64, error) {
	if !p.alwaysProve && math.IsInf(want, 1) {
		return want, nil
	}
	// For softmax a proof costs more than the step that shows a fit to have settled, unless no step is left to take.
	if settled := 1e-12 * at.F; !p.alwaysProve && p.Outputs > 1 && dualScores == nil {
		want = min(want, settled)
	}
	return proof.Smooth(at, p.hessians, dualScores, want)
}

// nonsmoothGap pays for a Newton step only if the gap looks small enough, and much has changed since one last failed.
func (p *problem) nonsmoothGap(at *glm.Point, want float64) (float64, error) {
	return proof.Nonsmooth(at, want, func(estimate float64) (float64, error) {
		changed := estimate < p.failedEstimate/2 || want > 2*p.failedWant || want < p.failedWant/2
		if !math.IsInf(want, 1) && !(estimate <= want && changed) {
			return math.Inf(1), nil
		}
		p.failedEstimate, p.failedWant = estimate, want
		if !p.Design.Local() {
			return proof.ByProducts(at, p.hessians, estimate)
		}
		return p.workingSets().Prove(at, estimate)
	})
}

// reserve finds room for a solver's work, or refuses it. See [memory.Reserve].
func (p *problem) reserve(ctx context.Context, solver Solver) (release func(), err error) {
	const fewestVectors, likelyVectors = 6, 50 // as long as the coefficients
	perRow := 0.0                              // values for each output
	if p.warm == nil && (p.KeepsState() || solver == ProxNewton) {
		perRow++ // the loss's state
	}
	if solver == ProxNewton && !p.workingSets().Allocated() {
		perRow += 5
	}
	rows, features, variables := p.Design.Rows(), len(p.Design.Scale), float64(p.Variables())
	scores, vector := 8*perRow*float64(rows*p.Outputs), 8*variables
	work := fmt.Sprintf("a fit to %d rows and %d features", rows, features)
	if p.Outputs > 1 {
		work = fmt.Sprintf("a fit to %d rows, %d features and %d classes", rows, features, p.Outputs)
	}
	least := scores + fewestVectors*vector
	if !p.Design.Local() { // where folds always take turns
		return func() {}, p.Design.Agree(memory.Check(work, least))
	}
	matrices := 8 * min(3*variables*variables, p.Planner().MatrixRoom())
	return memory.Reserve(ctx, work, least, 2*scores+likelyVectors*vector+matrices, func() { p.trim(0) })
}

// mixedPrecision runs a method with its products in single precision, at twice the speed, for
// as long as their rounding is far below its steps. Its proof is in double precision.
type mixedPrecision struct {
	problem *problem
	method  optimize.Method
}

func (m mixedPrecision) Minimize(r *optimize.Run, at *optimize.Point) error {
	m.problem.single = true
	defer func() { m.problem.single = false }()
	return m.method.Minimize(r, at)
}

// mayUseSingle compares the gain that the step to x promises with the most that
// single precision's error in the gradient can cost, which is along the least penalised feature.
func (p *problem) mayUseSingle(x []float64) bool {
	from := p.Latest()
	if !p.single || from == nil {
		return false
	}
	const margin, roundoff = 20, 0x1p-24
	gain := math.Abs(kernel.Dot(from.Grad, x) - kernel.Dot(from.Grad, from.X))
	noise := roundoff * (p.SlopeSize(from.F) + p.Base.Curvature*math.Sqrt(kernel.Dot(x, x)))
	return gain*slices.Min(p.L2[:len(p.Design.Scale)]) > margin*noise*noise
}

// presentSingle gives a point an estimate in place of its gap, which tells the run when to refine it.
// Once the end is near, the points to come are in double precision.
func (p *problem) presentSingle(at *glm.Point, point *optimize.Point) {
	point.Gap = func(want float64) (float64, error) {
		if !p.alwaysProve {
			return math.Inf(1), nil
		}
		const near = 5 // about an iteration's worth
		gap := proof.Estimate(at)
		p.single = p.single && gap > near*want
		return gap, nil
	}
	point.Refine = func() (*optimize.Point, error) {
		p.single = false
		refined, err := p.At(at.Ctx, at.X)
		if err != nil {
			return nil, err
		}
		return p.present(refined), nil
	}
}

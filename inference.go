package nadir

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/option"
)

// Inference is what an unpenalised fit can say of the coefficients' uncertainty.
// [Model.Terms] puts it beside the coefficients.
type Inference struct {
	// Withheld is the reason that there are no standard errors.
	Withheld string `json:"withheld,omitempty"`

	*linear.Inference // nil if they are withheld
}

// penalised reports whether a penalty shrank the coefficients.
func (t Training) penalised() bool { return t.L1 > 0 || t.L2 > 0 }

// infer works out the inference for a converged fit.
func (f *fitting) infer(ctx context.Context, fit linear.Result) (*Inference, error) {
	if f.model.training.penalised() {
		return nil, nil
	}
	switch {
	case f.linear.Lower != nil:
		return &Inference{Withheld: "with bounds the coefficients' errors are not normal"}, nil
	case f.model.training.ClassWeights != nil:
		return &Inference{Withheld: "class weights move the coefficients away from those of the data"}, nil
	}
	var inference *linear.Inference
	var err error
	if f.rows.Columns.Weights == "" {
		inference, err = linear.Infer(ctx, f.rows.Data, f.linear, fit)
	} else {
		inference, err = linear.InferWeighted(ctx, f.rows.Data, f.rows.Counts, f.linear, fit)
	}
	if err == nil && f.tooLoose(fit, inference) {
		err = errors.New("the tolerance may leave a coefficient over a tenth of its error from the optimum; fit with a smaller tolerance")
	}
	if err == nil || ctx.Err() != nil {
		return &Inference{Inference: inference}, ctx.Err()
	}
	reason := err.Error()
	if collinear, ok := errors.AsType[*linear.CollinearError](err); ok {
		names := lists.Brief(f.rows.Describe(collinear.Features...))
		reason = names + " are collinear or constant, so their effects cannot be told apart; drop the redundant ones"
		if len(collinear.Features) == 1 {
			reason = names + " is constant, or nearly determined by other columns; drop it"
		}
	}
	return &Inference{Withheld: reason}, nil
}

// tooLoose reports whether a loose tolerance may have left the coefficients far enough off to change
// the tests. The deviance that is left to gain is the square of that distance, in standard errors.
func (f *fitting) tooLoose(fit linear.Result, i *linear.Inference) bool {
	const farthest = 0.1
	left := fit.Gap * i.Deviance
	if f.rows.Kind().Likelihood.Dispersed {
		left /= i.Dispersion
	}
	return f.options.Tol > optimize.DefaultTol && left > farthest*farthest
}

// checkInference says why there are no standard errors, if there are none.
func (m *Model) checkInference() error {
	t := m.training
	switch {
	case m.linear() == nil:
		return errors.New("a network has no coefficients to test")
	case t.penalised():
		return option.Errorf("a penalty biases the coefficients; fit with %s to get them", option.NoPenalty)
	case t.Status == linear.Separated:
		return errors.New(t.Reason)
	case t.Status != optimize.Converged:
		return fmt.Errorf("the fit ended short of the optimum (%s)", t.Status)
	case t.Inference != nil && t.Inference.Withheld != "":
		return errors.New(t.Inference.Withheld)
	case t.Inference == nil || t.Inference.Inference == nil || m.schema.Kind().Likelihood == nil:
		return option.Errorf("the model holds none; fit it again, without %s", option.EarlyStopping)
	}
	contrasts, length := max(len(m.linear().Coef)-1, 1), m.schema.Encoding.Len()+1
	if t.NoIntercept {
		length--
	}
	for _, errs := range [][][]float64{t.Inference.StdErr, t.Inference.Robust} {
		if len(errs) != contrasts || slices.ContainsFunc(errs, func(list []float64) bool { return len(list) != length }) ||
			m.schema.Kind().Likelihood.Dispersed && !(t.Inference.Freedom() > 0) {
			return errors.New("those in the model file do not fit its coefficients")
		}
	}
	return nil
}

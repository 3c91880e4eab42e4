package nadir

import (
	"context"

	"github.com/nadir/nadir/linear"
)

// Inference is what can be said of the coefficients' uncertainty.
type Inference struct {
	// Withheld is the reason that there are no standard errors.
	Withheld string `json:"withheld,omitempty"`
}

// infer works out the inference for a converged fit.
func (t *task) infer(ctx context.Context, _ linear.Result) (*Inference, error) { return nil, ctx.Err() }

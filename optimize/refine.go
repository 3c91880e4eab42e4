package optimize

import (
	"cmp"
	"fmt"
)

// refine replaces a point by its full precision, in place, since the method holds it.
func (r *Run) refine(at *Point) error {
	full, err := at.Refine()
	if err != nil {
		return fmt.Errorf("evaluating the function: %w", err)
	}
	r.result.Evaluations++
	r.account.work += at.source.share
	r.complete(full, at.source, at.X)
	*at, r.result.F = *full, full.F
	return nil
}

// retryInFull lets a stalled run go on, since low precision may be all that stopped it.
func (r *Run) retryInFull(at *Point) error {
	if err := r.refine(at); err != nil {
		return err
	}
	r.progress = progress{}
	return cmp.Or(r.criterion.check(nil, at), r.limit())
}

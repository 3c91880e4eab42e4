package nadir

import (
	"context"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/table"
)

// underGuard marks the context of work that [guarded] runs.
type underGuard struct{}

// guarded runs work on the rows of t, and gives no result if a file that they lie in has changed on any rank.
func guarded[T any](ctx context.Context, t *table.Table, ranks *cluster.Group, work func(context.Context) (T, error)) (T, error) {
	if ctx.Value(underGuard{}) != nil { // a fold's fault must unwind the whole, since its rank is then out of step
		return work(ctx)
	}
	var result, none T
	var err error
	returned := false
	changed := t.Guard(func() error {
		result, err = work(context.WithValue(ctx, underGuard{}, true))
		returned = true
		return nil
	})
	if returned { // after a fault the other ranks are in the middle of something else
		changed = ranks.Agree(changed)
	}
	if changed != nil {
		return none, changed
	}
	return result, err
}

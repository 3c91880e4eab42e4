package nadir

import (
	"context"
	"errors"
	"fmt"

	"github.com/nadir/nadir/internal/dataset"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/table"
)

// guarded runs work on the rows of t, on the options' threads. It gives no result if a file
// that the rows lie in has changed on any rank.
func guarded[T any](ctx context.Context, t *table.Table, o Options, work func(context.Context) (T, error)) (T, error) {
	var result, none T
	var err error
	returned := false
	changed := t.Guard(func() error {
		result, err = work(kernel.WithThreads(ctx, o.Threads))
		returned = true
		return nil
	})
	if returned { // after a fault the other ranks are in the middle of something else
		changed = o.Ranks.Agree(changed)
	}
	if changed != nil {
		return none, changed
	}
	return result, err
}

// jointly is [guarded] for work that every rank does in step. All end with
// the same error, and an interruption reaches them at once.
func jointly[T any](ctx context.Context, t *table.Table, o Options, work func(context.Context) (T, error)) (T, error) {
	return guarded(ctx, t, o, func(ctx context.Context) (T, error) {
		ctx, stop := o.Ranks.Watch(ctx)
		defer stop()
		result, err := work(ctx)
		return result, o.Ranks.Agree(err)
	})
}

// alone is [guarded] for work that repeats a fit, which one process must have made.
func alone[T any](ctx context.Context, t *table.Table, o Options, work func(context.Context) (T, error)) (none T, _ error) {
	if o.Ranks != nil {
		return none, errors.New("the fit was shared among ranks, and one alone cannot repeat it")
	}
	return guarded(ctx, t, o, work)
}

func checkSharedNetwork(rows *dataset.Set) error {
	const most = 100_000_000 // every rank shuffles the numbers of all the rows
	if rows.Shared() && rows.Share.Total > most {
		return fmt.Errorf("%d rows are past the limit of %d for a network across ranks", rows.Share.Total, most)
	}
	return nil
}

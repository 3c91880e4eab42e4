package table_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/nadir/nadir/table"
)

// A fuse is a context that ends after it has been asked so many times.
type fuse struct {
	context.Context
	left atomic.Int64
}

func (f *fuse) Err() error {
	if f.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func TestAnInterruptionAtAnyPointIsReported(t *testing.T) {
	const rows = 4200
	for _, levels := range []int{2, 50} { // dense, and sparse
		words := make([]string, rows)
		for i := range words {
			words[i] = fmt.Sprint("w", i%levels)
		}
		data, err := table.New(table.Numbers("x", make([]float64, rows)), table.Texts("c", words))
		if err != nil {
			t.Fatal(err)
		}
		for checks := int64(0); ; checks++ {
			ctx := &fuse{Context: t.Context()}
			ctx.left.Store(checks)
			encoding, _, err := table.Learn(data.WithContext(ctx), table.Options{})
			if err == nil {
				_, _, err = encoding.Apply(data.WithContext(ctx))
			}
			if ctx.left.Load() >= 0 && err == nil && checks > 5 {
				break
			}
			if !errors.Is(err, context.Canceled) {
				t.Fatalf("with %d levels, an end after %d checks gave %v", levels, checks, err)
			}
		}
	}
}

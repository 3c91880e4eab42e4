package kernel

import (
	"context"
	"slices"
	"testing"
)

func TestACancelledFactorOrInverseDoesNoWork(t *testing.T) {
	const n = 2 * choleskyPanel
	a := NewMat[float64](n, n)
	for i := range n {
		a.Row(i)[i] = 4
	}
	before := slices.Clone(a.Data)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	ok := Cholesky(ctx, a)
	if CholeskyInvert(ctx, a, NewMat[float64](n, n)); ok || !slices.Equal(a.Data, before) {
		t.Errorf("it reported %v, and the first entry is %v", ok, a.Data[0])
	}
}

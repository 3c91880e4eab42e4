package nadir_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"strconv"
	"testing"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/table"
)

// With few levels the folds keep their normal equations, and with many their Krylov spaces.
func TestARidgeSearchAgreesWithASolverAndResumes(t *testing.T) {
	const rows = 1200
	for _, levels := range []int{80, 300} {
		x, e, shops := noise(1, rows), noise(2, rows), make([]string, rows)
		y := generate(rows, func(i int) float64 { return x[i] + math.Sin(float64(i%levels)) + e[i] })
		for i := range shops {
			shops[i] = "shop " + strconv.Itoa(i%levels)
		}
		x[3], x[700] = math.NaN(), math.NaN()
		data := must(table.New(table.Numbers("x", x), table.Texts("shop", shops), table.Numbers("y", y)))
		o, whole := nadir.Options{Target: "y", Shaping: lines, Validating: nadir.Validating{Folds: 3}}, new(shelf)
		want := must(whole.fit(t.Context(), data, o))
		if training := want.Training(); training.Status != optimize.Converged || training.Iterations > 0 {
			t.Errorf("with %d levels the final fit is %s after %d iterations", levels, training.Status, training.Iterations)
		}
		if !bytes.Equal(written(want), written(must(nadir.Fit(t.Context(), data, o)))) {
			t.Error("saving checkpoints changed the model")
		}
		for _, saved := range [][]byte{whole.saved[len(whole.saved)/2], whole.saved[len(whole.saved)-3]} {
			near(t, "resumed curve", curve(must((&shelf{from: saved}).fit(t.Context(), data, o))), curve(want), 0)
		}

		byNewton := o
		byNewton.Solver = linear.Newton
		near(t, "curve", curve(want), curve(must(nadir.Fit(t.Context(), data, byNewton))), 2e-4)

		ctx, cancel := context.WithCancel(t.Context())
		o.Progress = func(string) { cancel() }
		if model, err := nadir.Fit(ctx, data, o); !errors.Is(err, context.Canceled) || model.Training().Status != optimize.Interrupted {
			t.Errorf("an interrupted search gives %v, %v", model, err)
		}
	}
}

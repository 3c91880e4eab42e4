package nadir

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/kernel"
)

// A row with a count stands for many cases, and holding all of them out together
// could leave each fold to learn from the opposite outcome alone. So for validation
// such a row is cut into pieces, which are dealt out like rows.

// A pieceSize is the most cases in a piece. Zero leaves rows whole.
type pieceSize float64

func (size pieceSize) pieces(count float64) float64 { return math.Ceil(count / float64(size)) }

// inPieces returns the task with its rows cut up, if they have counts of cases that may be parted.
func (t *task) inPieces(ctx context.Context) (*task, error) {
	ranks := t.options.Ranks
	if t.model.counts == "" || t.options.cut != 0 || !t.scheme.Deals() || !t.gathers() || ranks.Max(t.counts) == 1 {
		return t, nil
	}
	if cases, err := t.screened().Tabulate(ctx, t.counts); !cases {
		return t, err
	}
	const mostPieces = 20_000 // beyond one for each row; enough to tell penalties apart
	size := pieceSize(math.Ceil(ranks.Total(floats.Sum(t.counts)) / mostPieces))
	var rows []int
	for row, count := range t.counts {
		rows = append(rows, slices.Repeat([]int{row}, int(size.pieces(count)))...)
	}
	cut := *t
	cut.options.cut, cut.table, cut.share = size, t.table.Select(rows), ranks.Share(len(rows))
	cut.data.Weights = size.share(t.data.Weights, t.counts)
	cut.data, cut.weights, cut.counts = cut.data.Select(rows), kernel.Pick(size.share(t.weights, t.counts), rows), nil
	return &cut, nil
}

// share returns the weight of each row's pieces.
func (size pieceSize) share(weights, counts []float64) []float64 {
	shares := make([]float64, len(weights))
	for row, count := range counts {
		shares[row] = weights[row] / size.pieces(count)
	}
	return shares
}

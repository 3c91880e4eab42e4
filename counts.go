package nadir

import (
	"context"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
)

// A row with a count stands for many cases, and holding all of them out together
// could leave each fold to learn from the opposite outcome alone. So for validation
// such a row is cut into pieces, which are dealt out like rows.

// mostPieces is the most that a row is cut into. Zero leaves rows whole.
type mostPieces float64

func (most mostPieces) of(count float64) float64 { return min(count, float64(most)) }

// inPieces returns the task with its rows cut up, if they have counts of cases that may be parted.
func (t *task) inPieces(ctx context.Context) (*task, error) {
	ranks := t.options.Ranks
	if t.model.counts == "" || t.options.cut != 0 || !t.scheme.Deals() || !t.gathers() || ranks.Max(t.counts) == 1 {
		return t, nil
	}
	if cases, err := t.screened().Tabulate(ctx, t.counts); !cases {
		return t, err
	}
	// A row of a few rare cases needs parting as much as any, so every row gets the same allowance.
	const enoughInAll, fewestEach = 20_000, 5
	most := mostPieces(max(enoughInAll/t.share.Total, fewestEach))
	var rows []int
	for row, count := range t.counts {
		rows = append(rows, slices.Repeat([]int{row}, int(most.of(count)))...)
	}
	cut := *t
	cut.options.cut, cut.table, cut.share = most, t.table.Select(rows), ranks.Share(len(rows))
	cut.data.Weights = most.share(t.data.Weights, t.counts)
	cut.data, cut.weights, cut.counts = cut.data.Select(rows), kernel.Pick(most.share(t.weights, t.counts), rows), nil
	return &cut, nil
}

// share returns the weight of each row's pieces.
func (most mostPieces) share(weights, counts []float64) []float64 {
	shares := make([]float64, len(weights))
	for row, count := range counts {
		shares[row] = weights[row] / most.of(count)
	}
	return shares
}

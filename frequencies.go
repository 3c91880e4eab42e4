package nadir

import (
	"encoding/binary"
	"hash/fnv"
	"math"
	"slices"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/validate"
)

// A row of a frequency table stands for many cases, and holding all of them out
// together would leave each fold to learn from the opposite outcome alone. So for
// validation such a row is cut into pieces, which are dealt out like rows.

// A pieceSize is the most cases in a piece. Zero leaves rows whole.
type pieceSize float64

// pieceSize finds whether the rows are a frequency table: the weights are whole,
// and most of the weight is in rows whose features occur again. Other weighted
// rows stay whole, or a fold would be scored on rows that it had learned.
func (t *task) pieceSize() (_ pieceSize, counts []float64) {
	if t.options.cut != 0 || t.model.weights == "" || !t.gathers() {
		return 0, nil
	}
	switch t.options.Scheme.Kind {
	case validate.Grouped, validate.TimeOrdered, validate.Exhaustive:
		return 0, nil
	default:
	}
	counts, err := t.model.rowWeights(t.table)
	ranks := t.options.Ranks
	if ranks.Any(err != nil || slices.ContainsFunc(counts, func(count float64) bool { return count != math.Trunc(count) })) {
		return 0, nil
	}
	patterns, rows := make([]int, len(counts)), map[int]int{}
	hash, cell := fnv.New64a(), []byte{} // the same on every rank
	for row := range counts {
		hash.Reset()
		t.data.X.Row(row, func(j int, value float64) {
			if value != 0 {
				cell = binary.LittleEndian.AppendUint64(binary.AppendUvarint(cell[:0], uint64(j)), math.Float64bits(value))
				_, _ = hash.Write(cell)
			}
		})
		patterns[row] = int(hash.Sum64() >> 12) // which a float64 holds
	}
	patterns = cluster.Concat(ranks, patterns)
	for _, pattern := range patterns {
		rows[pattern]++
	}
	total, recurring := 0.0, 0.0
	for row, count := range cluster.Concat(ranks, counts) {
		if total += count; rows[patterns[row]] > 1 {
			recurring += count
		}
	}
	if ranks.Max(counts) == 1 || 2*recurring < total || math.IsInf(total, 1) {
		return 0, nil
	}
	const mostPieces = 20_000 // beyond one for each row; enough to tell penalties apart
	return pieceSize(math.Ceil(total / mostPieces)), counts
}

func (size pieceSize) pieces(count float64) float64 { return math.Ceil(count / float64(size)) }

// inPieces returns the task with its rows cut up, if they are a frequency table.
func (t *task) inPieces() *task {
	size, counts := t.pieceSize()
	if size == 0 {
		return t
	}
	cut, rows := *t, size.rows(counts)
	cut.data.Weights = size.share(t.data.Weights, counts)
	cut.data, cut.table, cut.share = cut.data.Select(rows), t.table.Select(rows), t.options.Ranks.Share(len(rows))
	return &cut
}

// rows lists each row once for each of its pieces.
func (size pieceSize) rows(counts []float64) (rows []int) {
	for row, count := range counts {
		rows = append(rows, slices.Repeat([]int{row}, int(size.pieces(count)))...)
	}
	return rows
}

// share returns the weight of each row's pieces.
func (size pieceSize) share(weights, counts []float64) []float64 {
	shares := make([]float64, len(weights))
	for row, count := range counts {
		shares[row] = weights[row] / size.pieces(count)
	}
	return shares
}

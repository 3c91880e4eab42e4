package conformal

import (
	"cmp"
	"slices"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/validate"
)

// A sample is some held-out rows.
type sample struct {
	scores, targets, misses []float64
	columns                 [][]entry // of each feature, without its zeros
}

type entry struct {
	row   int
	value float64
}

// halve deals the rows out in the order of their predictions, which is the same however they were held out.
func halve(p validate.Predictions, x matrix.Matrix) (halves [2]sample) {
	scores, width := p.Values, 0
	if p = p.WithValues(); p.Logs != nil {
		scores = p.Logs
	}
	if x != nil {
		_, width = x.Dims()
	}
	if width <= MostFeatures {
		halves[0].columns, halves[1].columns = make([][]entry, width), make([][]entry, width)
	}
	order := make([]entry, 0, len(scores))
	for i, score := range scores {
		if !kernel.NotFinite(p.Values[i]) {
			order = append(order, entry{i, score})
		}
	}
	slices.SortFunc(order, func(a, b entry) int {
		if a.value == b.value {
			return cmp.Compare(p.Y[a.row], p.Y[b.row])
		}
		return byValue(a, b)
	})
	kept := min(len(order), MostRows)
	for at := range kept {
		s, i := &halves[at%2], order[int64(at)*int64(len(order))/int64(kept)].row
		if len(s.columns) > 0 {
			x.Row(i, func(j int, value float64) {
				if value != 0 {
					s.columns[j] = append(s.columns[j], entry{at / 2, value})
				}
			})
		}
		s.scores, s.targets, s.misses = append(s.scores, scores[i]), append(s.targets, p.Y[i]), append(s.misses, p.Y[i]-p.Values[i])
	}
	return halves
}

func byValue(a, b entry) int { return cmp.Compare(a.value, b.value) }

// cells returns every row's value of a feature, or its score.
func (s sample) cells(feature int) []float64 {
	if feature == byScore {
		return s.scores
	}
	cells := make([]float64, len(s.scores))
	for _, e := range s.columns[feature] {
		cells[e.row] = e.value
	}
	return cells
}

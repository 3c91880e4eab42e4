package conformal

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/validate"
)

// Rows are held-out rows, beside their predictions.
type Rows struct {
	validate.Predictions
	X      matrix.Matrix // may be nil
	Splits []int         // which one held each row out
	Cases  []float64     // that have each row's target; nil if one does
}

// A sample is some of them.
type sample struct {
	scores, targets, misses []float64
	columns                 [][]entry // of each feature, without its zeros
}

type entry struct {
	row   int
	value float64
}

// scoresOf returns the predictions or, if the model predicts their logarithms, those.
func scoresOf(p validate.Predictions) []float64 {
	if p.Logs != nil {
		return p.Logs
	}
	return p.Values
}

// halve keeps each split's rows together, since a scale would learn a group's or a period's own errors from one half and
// find them again in the other. If the splits cannot make two fair halves, it deals the rows out in turn.
func (r Rows) halve() (halves [2]sample) {
	scores, width := scoresOf(r.Predictions), 0
	r.Predictions = r.WithValues()
	if r.X != nil {
		_, width = r.X.Dims()
	}
	if width <= MostFeatures {
		halves[0].columns, halves[1].columns = make([][]entry, width), make([][]entry, width)
	}
	rows := r.choose(scores)
	odd := len(lists.Filter(rows, func(i int) bool { return r.Splits[i]%2 == 1 }))
	bySplit := 4*min(odd, len(rows)-odd) >= len(rows)
	for turn, i := range rows {
		s := &halves[turn%2]
		if bySplit {
			s = &halves[r.Splits[i]%2]
		}
		if len(s.columns) > 0 {
			r.X.Row(i, func(j int, value float64) {
				if value != 0 {
					s.columns[j] = append(s.columns[j], entry{len(s.scores), value})
				}
			})
		}
		s.scores, s.targets, s.misses = append(s.scores, scores[i]), append(s.targets, r.Y[i]), append(s.misses, r.Y[i]-r.Values[i])
	}
	return halves
}

// choose takes as many cases as there are rows, up to [MostRows], and returns the row of each. They are evenly spaced
// in the order of their predictions, which is the same however the ranks shared the rows.
func (r Rows) choose(scores []float64) (rows []int) {
	order := lists.Filter(lists.UpTo(len(scores)), func(i int) bool { return !kernel.NotFinite(r.Values[i]) })
	slices.SortFunc(order, func(a, b int) int {
		if scores[a] != scores[b] {
			return cmp.Compare(scores[a], scores[b])
		}
		return cmp.Or(cmp.Compare(r.Y[a], r.Y[b]), r.Splits[a]-r.Splits[b])
	})
	cases := slices.Repeat([]float64{1}, len(order))
	if r.Cases != nil {
		cases = kernel.Pick(r.Cases, order)
	}
	stride, passed := floats.Sum(cases)/float64(min(len(order), MostRows)), 0.0
	for at, row := range order {
		for passed += cases[at]; (float64(len(rows))+0.5)*stride < passed; {
			rows = append(rows, row)
		}
	}
	return rows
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

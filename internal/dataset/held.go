package dataset

import (
	"slices"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/validate"
)

// Held is predictions of rows by fits that had not seen them, beside their features. Every rank has the same.
type Held struct {
	validate.Predictions
	X matrix.Matrix
}

// Held joins the predictions of some splits' held-out rows.
func (s Sample) Held(splits []validate.Split, predictions []validate.Predictions) Held {
	rows := slices.Concat(lists.Map(splits, func(split validate.Split) []int { return split.Test })...)
	h := Held{X: matrix.Select(s.Data.X, rows)}
	h.Y, h.Weights = kernel.Pick(s.Data.Y, rows), kernel.Pick(s.Weights, rows)
	for _, p := range predictions {
		h.Values, h.Logs = append(h.Values, p.Values...), append(h.Logs, p.Logs...)
	}
	return h
}

// Held takes the scores of some rows, and keeps about so many. It keeps their features only if asked.
func (s *Set) Held(rows []int, scores []float64, most int, features bool) Held {
	width, ranks := max(len(s.Classes), 1), s.Share.Ranks
	var kept []int
	var theirs []float64
	isKept := s.thinner(most, s.Count(rows), 0)
	for at, row := range rows {
		if isKept(row) {
			kept, theirs = append(kept, row), append(theirs, scores[at*width:][:width]...)
		}
	}
	sample := Sample{s.Data.Select(kept), kernel.Pick(s.Weights, kept)}
	if !features {
		sample.Data.X, _ = matrix.NewDense[float64](len(kept), 0, nil) // no values are needed
	}
	sample.gather(ranks)
	return Held{s.Kind().Predictions(cluster.Concat(ranks, theirs), sample.Data.Y, sample.Weights), sample.Data.X}
}

// Thin returns about so many of the rows, or all if they are fewer.
func (s *Set) Thin(most int, seed uint64) *Set {
	if s.Share.Total <= most {
		return s
	}
	return s.Select(lists.Filter(lists.UpTo(s.Share.Rows), s.thinner(most, s.Share.Total, seed)))
}

// thinner returns a test that about so many out of a number of rows pass, however the ranks share them.
func (s *Set) thinner(most, of int, seed uint64) func(row int) bool {
	all := design.Shared(s.Share.Ranks, s.Data.X, design.Transform{})
	return func(row int) bool { return all.Uniform(seed, row)*float64(of) < float64(most) }
}

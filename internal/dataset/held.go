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
	X      matrix.Matrix
	Splits []int     // which one held each row out
	Cases  []float64 // that have each row's target; nil if one does
}

// Held joins the predictions of some splits' held-out rows.
func (s Sample) Held(splits []validate.Split, predictions []validate.Predictions) Held {
	rows := slices.Concat(lists.Map(splits, func(split validate.Split) []int { return split.Test })...)
	h := Held{X: matrix.Select(s.Data.X, rows), Cases: kernel.Pick(s.cases, rows)}
	h.Y, h.Weights = kernel.Pick(s.Data.Y, rows), kernel.Pick(s.Weights, rows)
	for split, p := range predictions {
		h.Splits = append(h.Splits, slices.Repeat([]int{split}, len(splits[split].Test))...)
		h.Values, h.Logs = append(h.Values, p.Values...), append(h.Logs, p.Logs...)
	}
	return h
}

// A Collector keeps the scores of some held-out rows, split by split.
type Collector struct {
	set    *Set
	keeps  func(row int) bool
	rows   [][]int
	scores [][]float64
}

// Collect prepares to keep about so many of the rows that some splits hold out.
func (s *Set) Collect(most int, tests ...[]int) *Collector {
	held := 0
	for _, rows := range tests {
		held += len(rows)
	}
	if s.Columns.Counts != "" {
		const enoughCounted = 100_000 // since a few rows may have most of the cases
		most = max(most, enoughCounted)
	}
	keeps := s.thinner(most, min(s.Share.Ranks.Count(held), s.Share.Total), 0)
	return &Collector{s, keeps, make([][]int, len(tests)), make([][]float64, len(tests))}
}

// Add takes one split's scores. Splits may be added side by side.
func (c *Collector) Add(split int, rows []int, scores []float64) {
	width := max(len(c.set.Classes), 1)
	for at, row := range rows {
		if c.keeps(row) {
			c.rows[split], c.scores[split] = append(c.rows[split], row), append(c.scores[split], scores[at*width:][:width]...)
		}
	}
}

// Held joins the splits, with the rows' features if asked. A row that was held out again is no new evidence, and is left out.
func (c *Collector) Held(features bool) Held {
	s, width := c.set, max(len(c.set.Classes), 1)
	var rows, splits []int
	var scores []float64
	seen := make([]bool, s.Share.Rows)
	for split, theirs := range c.rows {
		for at, row := range theirs {
			if !seen[row] {
				rows, splits, seen[row] = append(rows, row), append(splits, split), true
				scores = append(scores, c.scores[split][at*width:][:width]...)
			}
		}
	}
	sample, ranks := s.pick(rows), s.Share.Ranks
	if !features {
		sample.Data.X, _ = matrix.NewDense[float64](len(rows), 0, nil) // no values are needed
	}
	sample.gather(ranks)
	p := s.Kind().Predictions(cluster.Concat(ranks, scores), sample.Data.Y, sample.Weights)
	return Held{p, sample.Data.X, cluster.Concat(ranks, splits), sample.cases}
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

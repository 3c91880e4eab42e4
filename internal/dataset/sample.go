package dataset

import (
	"slices"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/matrix"
	"github.com/nadir/nadir/validate"
)

// A Sample is some of a set's rows, all in this process.
type Sample struct {
	Data    linear.Data
	Weights []float64 // as in [Set]
	cases   []float64 // as in [Held]
}

// targetsByRow returns how many cases have each row's target. A share is one target, however many its trials.
func (s *Set) targetsByRow() []float64 {
	if s.Family == linear.Shares {
		return nil
	}
	return s.casesByRow()
}

// pick returns some of this rank's rows.
func (s *Set) pick(rows []int) Sample {
	return Sample{s.Data.Select(rows), kernel.Pick(s.Weights, rows), kernel.Pick(s.targetsByRow(), rows)}
}

// Sample returns about so many rows, or all if they are fewer, and what is left of some splits among them.
// Every rank gets the same.
func (s *Set) Sample(most int, splits []validate.Split, seed uint64) (Sample, []validate.Split) {
	sample, ranks := Sample{s.Data, s.Weights, s.targetsByRow()}, s.Share.Ranks
	if s.Share.Total > most || ranks != nil {
		rows := lists.Filter(lists.UpTo(s.Share.Rows), s.thinner(most, s.Share.Total, seed))
		first := ranks.Share(len(rows)).First
		renumber := func(some []int) (places []int) {
			for _, row := range some {
				if at, found := slices.BinarySearch(rows, row); found {
					places = append(places, first+at)
				}
			}
			return cluster.Concat(ranks, places)
		}
		splits = lists.Map(splits, func(split validate.Split) validate.Split {
			return validate.Split{Train: renumber(split.Train), Test: renumber(split.Test)}
		})
		sample = s.pick(rows)
		sample.gather(ranks)
	}
	return sample, lists.Filter(splits, func(split validate.Split) bool { return len(split.Train) > 0 && len(split.Test) > 0 })
}

// gather joins the ranks' rows.
func (s *Sample) gather(ranks *cluster.Group) {
	if s.Data.Ranks = nil; ranks == nil {
		return
	}
	var lengths, indices []int
	var values []float64
	rows, cols := s.Data.X.Dims()
	for i := range rows {
		before := len(values)
		s.Data.X.Row(i, func(j int, value float64) {
			if value != 0 {
				indices, values = append(indices, j), append(values, value)
			}
		})
		lengths = append(lengths, len(values)-before)
	}
	for _, list := range []*[]float64{&values, &s.Data.Y, &s.Data.Weights, &s.Data.Offsets, &s.Weights, &s.cases} {
		if *list = cluster.Concat(ranks, *list); len(*list) == 0 {
			*list = nil
		}
	}
	offsets := []int64{0}
	for at, length := range cluster.Concat(ranks, lengths) {
		offsets = append(offsets, offsets[at]+int64(length))
	}
	narrow := lists.Map(cluster.Concat(ranks, indices), func(j int) int32 { return int32(j) })
	s.Data.X, _ = matrix.NewSparse(cols, offsets, narrow, values) // they were rows of such a matrix
}

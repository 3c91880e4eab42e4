package nadir

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/family"
)

// overAllClasses spreads the scores of the classes in some places over all the model's. A class
// that none of so many training rows had gets the probability that Laplace's rule of succession gives it.
func (m *Model) overAllClasses(scores []float64, places []int, rows int) []float64 {
	classes := len(m.classes)
	odds := -math.Log(float64(rows + len(places))) // of one such class, against all that were seen
	all := make([]float64, 0, len(scores)/len(places)*classes)
	for known := range slices.Chunk(scores, len(places)) {
		first := len(all)
		all = append(all, slices.Repeat([]float64{odds + floats.LogSumExp(known)}, classes)...)
		for k, score := range known {
			all[first+places[k]] = score
		}
	}
	return all
}

// scoresOfShares returns the constant scores that predict each class by its share of so many training rows.
func (m *Model) scoresOfShares(shares []float64, places []int, rows int) []float64 {
	scores := m.overAllClasses(convert(shares, math.Log), places, rows)
	if m.kind().Link == family.Margin { // its best constant score is the difference of the shares
		difference := math.Tanh((scores[1] - scores[0]) / 2)
		return []float64{-difference, difference}
	}
	return scores
}

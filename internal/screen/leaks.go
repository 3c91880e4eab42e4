package screen

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/table"
)

// fewestRows are needed to tell a leak from luck.
const fewestRows = 20

// Leaks names those of a table's fields that each all but determine the target, and those of the rest that do so
// together. The table is the one that the rows came from. It passes over the later rows of any copies.
func (r Rows) Leaks(t *table.Table, fields []table.Field, copies []int) (alone, together []string) {
	const mostRows = 2000
	// In random order, so that ties learn nothing from a file that is sorted by its target.
	share := r.share()
	rows := rand.New(rand.NewPCG(1, 1)).Perm(share.Total)
	if copies != nil {
		seen := make([]bool, len(copies))
		rows = slices.DeleteFunc(rows, func(row int) (again bool) {
			again, seen[copies[row]] = seen[copies[row]], true
			return again
		})
	}
	rows = rows[:min(len(rows), mostRows)]
	sample, y := t.Select(share.Own(rows)), valuesAt(share, rows, kernel.Pick(r.Y, share.Own(rows)))
	leaks := givesAway(y, r.Amounts)
	var names []string
	var numbers [][]float64
	for _, field := range fields {
		if field.Vocabulary != nil { // texts have no order
			continue
		}
		if x := valuesAt(share, rows, sortKeys(sample, field)); leaks(x) {
			alone = append(alone, field.Name)
		} else if r.Amounts && field.Levels == nil {
			names, numbers = append(names, field.Name), append(numbers, x)
		}
	}
	return alone, kernel.Pick(names, combination(numbers, y))
}

// sortKeys returns a field's numbers, or the positions of its levels.
func sortKeys(t *table.Table, field table.Field) []float64 {
	column, _ := t.Find(field.Name) // the encoding was learned from it
	if field.Levels != nil {
		return lists.Map(column.ClassIndices(field.Levels), func(k int) float64 { return float64(k) })
	}
	values, _ := column.Floats() // the fit has read them already
	return values
}

// givesAway returns a test of whether one column all but determines y: in the order of such
// a column, neighbouring rows hardly differ in their targets. The rows must be in random order.
func givesAway(y []float64, amounts bool) func(column []float64) bool {
	// The share of the differences between random neighbours that may remain.
	const mostMismatches, mostSquaredSteps = 0.04, 0.01
	never := func([]float64) bool { return false }
	if len(y) < fewestRows {
		return never
	}
	roughness, most := mismatches, mostMismatches
	if amounts {
		y, roughness, most = rankTransform(y), squaredSteps, mostSquaredSteps
	}
	least := roughness(slices.Sorted(slices.Values(y)))
	byChance := roughness(y) - least
	if mismatches(y) < fewestRows/2 || byChance < fewestRows/2 {
		return never // too little varies to tell
	}
	return func(column []float64) bool { return roughness(inOrderOf(column, y))-least <= most*byChance }
}

// inOrderOf returns y in the order of x, with NaN first and ties as they were. It is a radix sort,
// which passes over the bytes that all of x shares: for levels and whole numbers, all but two or three.
func inOrderOf(x, y []float64) []float64 {
	type row struct {
		key uint64
		y   float64
	}
	rows, sorted, varying := make([]row, len(x)), make([]row, len(x)), uint64(0)
	for i, value := range x {
		rows[i] = row{orderedBits(value), y[i]}
		varying |= rows[i].key ^ rows[0].key
	}
	for shift := 0; shift < 64; shift += 8 {
		if byte(varying>>shift) == 0 {
			continue
		}
		var next [257]int
		for _, r := range rows {
			next[int(byte(r.key>>shift))+1]++
		}
		for digit := range 256 {
			next[digit+1] += next[digit]
		}
		for _, r := range rows {
			sorted[next[byte(r.key>>shift)]] = r
			next[byte(r.key>>shift)]++
		}
		rows, sorted = sorted, rows
	}
	return lists.Map(rows, func(r row) float64 { return r.y })
}

// orderedBits returns a key that is in the order of the values.
func orderedBits(value float64) uint64 {
	const zero = 1 << 63
	switch size := math.Float64bits(math.Abs(value)); {
	case math.IsNaN(value):
		return 0
	case value < 0:
		return zero - size
	default:
		return zero + size
	}
}

// rankTransform replaces each value by its place among the distinct ones, so that no outlier dominates.
func rankTransform(values []float64) []float64 {
	distinct := slices.Compact(slices.Sorted(slices.Values(values)))
	return lists.Map(values, func(value float64) float64 {
		place, _ := slices.BinarySearch(distinct, value)
		return float64(place)
	})
}

func mismatches(y []float64) (n float64) {
	for i, v := range y[1:] {
		if v != y[i] {
			n++
		}
	}
	return n
}

func squaredSteps(y []float64) (sum float64) {
	for i, v := range y[1:] {
		sum += (v - y[i]) * (v - y[i])
	}
	return sum
}

// combination returns a few columns of which y is all but exactly a weighted sum, or a product
// of powers, as a total is of its parts. It returns nil if there are none. NaN is a missing cell.
func combination(columns [][]float64, y []float64) []int {
	if found := weightedSum(columns, y); found != nil {
		return found
	}
	return weightedSum(lists.Map(columns, logarithms), logarithms(y))
}

// logarithms has NaN for a value that has none.
func logarithms(values []float64) []float64 {
	return lists.Map(values, func(value float64) float64 {
		if value > 0 {
			return math.Log(value)
		}
		return math.NaN()
	})
}

// leftOver is the share of y's spread that a combination may miss. It allows for totals that were rounded.
const leftOver = 0.01

// weightedSum is backward elimination, from the least-squares fit on all the candidates.
func weightedSum(columns [][]float64, y []float64) (found []int) {
	candidates, rows := usable(columns, y)
	if len(candidates) < 2 {
		return nil
	}
	// The candidates and then y, centred and of length 1.
	z := lists.Map(candidates, func(j int) []float64 { return unit(kernel.Pick(columns[j], rows)) })
	z = append(z, unit(kernel.Pick(y, rows)))
	fit := newStepwise(z)
	for j := range candidates {
		fit.enter(j)
	}
	if !(fit.residual() < leftOver*leftOver) {
		return nil
	}
	for fit.dropWeakest(leftOver * leftOver) {
	}
	// A few huge rows could make up nearly all of the squares, so the typical row must fit too.
	target := z[len(candidates)]
	residuals := slices.Clone(target)
	for _, j := range fit.entered {
		floats.AddScaled(residuals, -fit.coefficient(j), z[j])
		found = append(found, candidates[j])
	}
	if spread(residuals) > leftOver*spread(target)+1e-9 || !varied(kernel.Pick(z, fit.entered)) {
		return nil
	}
	slices.Sort(found)
	return found
}

// varied reports whether the columns have far more distinct rows than they could fit by chance.
func varied(columns [][]float64) bool {
	distinct := map[uint64]bool{}
	for row := 0; len(columns) > 0 && row < len(columns[0]); row++ {
		var hash uint64
		for j, column := range columns {
			hash += hashCell(j, column[row])
		}
		distinct[hash] = true
	}
	return len(distinct) > 3*len(columns)
}

// usable returns the columns to try and the rows that have them all. The columns most like y come first.
func usable(columns [][]float64, y []float64) (candidates, rows []int) {
	const mostRows, mostColumns, rowsPerColumn = 500, 100, 4
	for row, value := range y {
		if !math.IsNaN(value) && len(rows) < mostRows {
			rows = append(rows, row)
		}
	}
	needed := max(len(rows)/2, fewestRows)
	if len(rows) < needed {
		return nil, nil
	}
	filled := func(j int) []int {
		return lists.Filter(rows, func(row int) bool { return !math.IsNaN(columns[j][row]) })
	}
	likeness := make([]float64, len(columns))
	for j, column := range columns {
		has := filled(j)
		if len(has) < needed {
			continue
		}
		likeness[j] = math.Abs(stat.Correlation(kernel.Pick(column, has), kernel.Pick(y, has), nil))
		if !math.IsNaN(likeness[j]) {
			candidates = append(candidates, j)
		}
	}
	slices.SortStableFunc(candidates, func(a, b int) int { return cmp.Compare(likeness[b], likeness[a]) })
	var taken []int
	for _, j := range candidates {
		left := filled(j)
		if len(taken) < mostColumns && len(left) >= max(needed, rowsPerColumn*(len(taken)+1)) {
			taken, rows = append(taken, j), left
		}
	}
	return taken, rows
}

// unit centres the values and scales them to length 1. A constant becomes NaN, which enters no fit.
func unit(values []float64) []float64 {
	floats.AddConst(-stat.Mean(values, nil), values)
	floats.Scale(1/floats.Norm(values, 2), values)
	return values
}

// spread is the median distance from the median.
func spread(values []float64) float64 {
	median := func(list []float64) float64 { return slices.Sorted(slices.Values(list))[len(list)/2] }
	centre := median(values)
	return median(lists.Map(values, func(value float64) float64 { return math.Abs(value - centre) }))
}

// A stepwise is a least-squares fit of the last of some columns, which the
// others enter and leave by the sweep operator on their correlations.
type stepwise struct {
	a       [][]float64
	entered []int
}

func newStepwise(z [][]float64) *stepwise {
	s := &stepwise{a: make([][]float64, len(z))}
	for i := range z {
		for j := range z {
			s.a[i] = append(s.a[i], kernel.Dot(z[i], z[j]))
		}
	}
	return s
}

func (s *stepwise) coefficient(j int) float64 { return s.a[j][len(s.a)-1] }

// residual is 1 − R².
func (s *stepwise) residual() float64 { return s.coefficient(len(s.a) - 1) }

// enter adds a column, unless those that have entered determine it.
func (s *stepwise) enter(j int) {
	if s.a[j][j] > 1e-11 {
		s.sweep(j)
		s.entered = append(s.entered, j)
	}
}

// dropWeakest removes the column that matters least, if the residual then stays within a limit.
func (s *stepwise) dropWeakest(limit float64) bool {
	if len(s.entered) == 0 {
		return false
	}
	rise := func(j int) float64 { return s.coefficient(j) * s.coefficient(j) / s.a[j][j] }
	weakest := slices.MinFunc(s.entered, func(i, j int) int { return cmp.Compare(rise(i), rise(j)) })
	if !(s.residual()+rise(weakest) < limit) {
		return false
	}
	s.sweep(weakest)
	s.entered = slices.DeleteFunc(s.entered, func(j int) bool { return j == weakest })
	return true
}

// sweep is Gauss-Jordan elimination in place, which is its own inverse.
func (s *stepwise) sweep(k int) {
	pivot := s.a[k][k]
	s.a[k][k] = 1
	floats.Scale(1/pivot, s.a[k])
	for i, row := range s.a {
		if factor := row[k]; i != k {
			row[k] = 0
			floats.AddScaled(row, -factor, s.a[k])
		}
	}
}

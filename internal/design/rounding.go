package design

import (
	"context"
	"maps"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"github.com/nadir/nadir/internal/lists"
)

const (
	// Values that differ by these shares of their size may be one value, rounded in different ways. The first
	// covers printing with 15 digits, and is a twentieth of a millisecond in today's Unix time.
	rounding64 = 0x1p-45
	rounding32 = 0x1p-20

	// What is left of a difference that should be zero lies between these, and has at most residueBits.
	leastResidue, greatestResidue = 0x1p-80, 0x1p-30
	residueBits                   = 8

	// mostRoundings is more values than fit within rounding64.
	mostRoundings = 512
)

// ignoreRounding gives a deviation of zero to the columns that are constant but for rounding,
// which scaling would magnify into a feature. It reads the rows only if the moments suggest one.
func (m Moments) ignoreRounding(ctx context.Context, d *Design) {
	var suspects []int
	for j, deviation := range m.Deviation {
		if size := math.Abs(m.Mean[j]); deviation > 0 && (deviation <= rounding32*size || max(deviation, size) < greatestResidue) {
			suspects = append(suspects, j)
		}
	}
	for k, values := range d.fewValues(ctx, suspects) {
		switch j, values := suspects[k], allGather(d, values); {
		case len(values) == 0:
		case every(values, isResidue):
			m.Mean[j], m.Deviation[j] = 0, 0
		case differByRounding(values):
			m.Deviation[j] = 0
		}
	}
}

// fewValues lists the distinct numbers in some columns. A column that has too many gets +Inf alone.
func (d *Design) fewValues(ctx context.Context, columns []int) [][]float64 {
	if len(columns) == 0 {
		return nil
	}
	rows, cols := d.Rows(), d.cols
	seen, stored, open := make([]map[float64]bool, cols), make([]int, cols), len(columns)
	for _, j := range columns {
		seen[j] = map[float64]bool{}
	}
	see := func(j int, value float64) {
		if stored[j]++; seen[j] == nil || math.IsNaN(value) {
			return
		}
		if seen[j][value] = true; len(seen[j]) > mostRoundings {
			seen[j] = nil
			open--
		}
	}
	for i := 0; i < rows && open > 0 && ctx.Err() == nil; i++ {
		d.storedRow(i, see)
	}
	return lists.Map(columns, func(j int) []float64 {
		if stored[j] < rows {
			see(j, 0)
		}
		if seen[j] == nil {
			return []float64{math.Inf(1)}
		}
		return slices.Collect(maps.Keys(seen[j]))
	})
}

// differByRounding reports whether values are as close as rounding leaves them: in float64, or in float32
// if they all came from that. Whole numbers and short decimals are exact, however close they are.
func differByRounding(values []float64) bool {
	least, greatest := slices.Min(values), slices.Max(values)
	switch spread := (greatest - least) / math.Abs(greatest); {
	case every(values, isWhole):
		return false
	case spread <= rounding64:
		return true
	case spread <= greatestResidue && !every(values, isLongDecimal): // (u + 0.3) − u is 0.3 to the last bit of u
		return slices.ContainsFunc(values, func(v float64) bool { return greatest-least <= 2*lastBit(v) })
	default:
		return spread <= rounding32 && every(values, isFloat32) && !every(values, isShortDecimal)
	}
}

func every(values []float64, holds func(float64) bool) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return !holds(v) })
}

func isWhole(v float64) bool { return v == math.Trunc(v) && math.Abs(v) <= 1<<53 }

// isFloat32 reports whether v is a float32, or what a text file has for one.
func isFloat32(v float64) bool { return v == float64(float32(v)) || survivesPrinting(v, -1, 32) }

func isShortDecimal(v float64) bool { return survivesPrinting(v, 7, 64) }

func isLongDecimal(v float64) bool { return survivesPrinting(v, 15, 64) }

// lastBit is the value of the lowest bit of v that is set.
func lastBit(v float64) float64 {
	fraction, exponent := math.Frexp(math.Abs(v))
	return math.Ldexp(1, exponent-53+bits.TrailingZeros64(uint64(math.Ldexp(fraction, 53))))
}

func survivesPrinting(v float64, digits, size int) bool {
	read, err := strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, size), 64)
	return err == nil && read == v
}

// isResidue tells 0.1 + 0.2 − 0.3, which is 2⁻⁵⁴, from a measurement in a large unit, which has all its bits.
func isResidue(v float64) bool {
	fraction, _ := math.Frexp(v)
	return v == 0 || math.Abs(v) >= leastResidue && math.Abs(v) < greatestResidue && isWhole(math.Ldexp(fraction, residueBits))
}

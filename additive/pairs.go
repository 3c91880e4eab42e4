package additive

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/design"
	"github.com/nadir/nadir/internal/kernel"
)

// These are gains in the log of the marginal likelihood. A pair of columns is tried if its grid gains
// leastGridGain, which allows for there being many pairs. Any term is added if it gains leastGain.
const leastGridGain, leastGain = 3, 1

// These bound one round of pairs.
const (
	mostTries, mostPairs, mostSlots = 40, 20, 1500
	// A pair has at most a coefficient for so many rows, since more cost time and tell nothing, or else a few slots.
	rowsPerSlot, fewSlots = 5, 64
)

// resolutions are the numbers of bins for each column, in the grids on which pairs are judged.
var resolutions = []int{4, 8, 20}

// A candidate is two columns, and the grid on which their residuals show most.
type candidate struct {
	a, b *profile
	bins int
	gain float64
}

// addPairs gives terms to the pairs of columns that gain most, each on what the earlier ones leave.
func (f *fit) addPairs(ctx context.Context, profiles []*profile) error {
	most, room := mostPairs, mostSlots
	start := f.with()
	tries := 0
	for _, c := range f.rankPairs(ctx, profiles) {
		if c.gain < leastGridGain || most == 0 || tries == mostTries {
			break
		}
		pair := c.basis(min(room, max(f.frame.rows/rowsPerSlot/f.scores.Cols, fewSlots)))
		if pair.size > room || slices.ContainsFunc(f.terms, func(t *term) bool { return slices.Equal(t.axes, pair.axes) }) {
			continue
		}
		tries++
		f.frame.load(ctx, []*basis{pair})
		tried, err := f.try(ctx, pair)
		if err != nil {
			return err
		}
		if tried.gain < leastGain {
			continue
		}
		start.terms = append(start.terms, f.newTerm(pair))
		f.terms, most, room = append(f.terms, tried.term), most-1, room-pair.size
		f.solveBlock(tried.block)
	}
	f.backtrack(start)
	return ctx.Err()
}

// basis has half as many knots again as the grid had bins. Where one column has few values, the other gets more.
// It has fewer if it would otherwise have more than so many slots.
func (c candidate) basis(most int) *basis {
	const few, more = 4, 24
	if c.b.hasLevels() { // with the levels first, a row's features are neighbours
		c.a, c.b = c.b, c.a
	}
	for knots := c.bins * 3 / 2; ; knots = knots * 2 / 3 {
		beside := func(other *profile) int {
			if other.values() <= few {
				return max(knots, more)
			}
			return knots
		}
		pair := tensor(pairGroup, []*profile{c.a, c.b}, c.a.axis(beside(c.b)), c.b.axis(beside(c.a)))
		if pair.size <= most || knots <= few {
			return pair
		}
	}
}

// rankPairs sums the residuals over the cells of each grid, and lists the pairs by what that would gain.
func (f *fit) rankPairs(ctx context.Context, profiles []*profile) []candidate {
	const finerBy = 1.3 // what a finer grid must gain to be worth its size
	var pairs []candidate
	for i, a := range profiles {
		for _, b := range profiles[i+1:] {
			pairs = append(pairs, candidate{a: a, b: b})
		}
	}
	for _, bins := range resolutions {
		grids := map[*profile]grid{}
		for _, p := range profiles {
			grids[p] = f.frame.grid(p, bins)
		}
		kernel.Parallel(ctx, len(pairs), func(at int) {
			c := &pairs[at]
			if ctx.Err() != nil {
				return
			}
			if gain := f.gainOf(histogram(grids[c.a], grids[c.b], f.slopes, f.curvature.rows)); gain > finerBy*c.gain {
				c.gain, c.bins = gain, bins
			}
		})
	}
	slices.SortStableFunc(pairs, func(a, b candidate) int { return cmp.Compare(b.gain, a.gain) })
	return pairs
}

// A grid gives each row the nearest slot of an axis, or the bin after them if it has none.
type grid struct {
	bins int
	of   []uint8
}

func (f *frame) grid(p *profile, bins int) grid {
	axis := p.axis(bins)
	if g, ok := f.grids[axis]; ok {
		return g
	}
	g := grid{axis.Slots() + 1, make([]uint8, f.rows)}
	for i, cell := range f.cells[p.index] {
		if at := axis.place(cell); at.this+at.next == 0 {
			g.of[i] = uint8(axis.Slots())
		} else {
			g.of[i] = uint8(at.slot) + kernel.Bit(at.next > at.this)
		}
	}
	f.grids[axis] = g
	return g
}

// histogram returns the summed slope and curvature, side by side, of each output in each cell.
func histogram(a, b grid, slopes, curvature design.Mat) [][2]float64 {
	k := slopes.Cols
	sums := make([][2]float64, a.bins*b.bins*k)
	if k == 1 {
		second, g, h := b.of[:len(a.of)], slopes.Data[:len(a.of)], curvature.Data[:len(a.of)]
		for i, first := range a.of {
			cell := &sums[int(first)*b.bins+int(second[i])]
			cell[0] += g[i]
			cell[1] += h[i]
		}
		return sums
	}
	for i, first := range a.of {
		cells := sums[(int(first)*b.bins+int(b.of[i]))*k:][:k]
		for c := range cells {
			cells[c][0] += slopes.Data[i*k+c]
			cells[c][1] += curvature.Data[i*k+c]
		}
	}
	return sums
}

// gainOf is the gain in the log of the marginal likelihood if each cell had an effect of its own, of the best variance τ:
//
//	½ Σ [g²/(h + 1/τ) − ln(1 + τh)]
func (f *fit) gainOf(cells [][2]float64) (best float64) {
	cells = slices.DeleteFunc(cells, func(c [2]float64) bool { return c[1] == 0 })
	precision := f.cases / f.dispersion
	for tau := 1e-4 * f.unit(); tau < 20*f.unit(); tau *= math.Sqrt(10) {
		gain, product := 0.0, 1.0
		for _, c := range cells {
			g, growth := precision*c[0], 1+tau*precision*c[1]
			gain += tau * g * g / growth
			if product *= growth; product > 1e200 { // one logarithm serves many cells
				gain, product = gain-math.Log(product), 1
			}
		}
		if gain = (gain - math.Log(product)) / 2; gain < best {
			break
		}
		best = gain
	}
	return best
}

package export

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/nadir/nadir/additive"
	"github.com/nadir/nadir/internal/lists"
)

// A term is a table with a row of effects for each slot of an axis, or each pair of slots of two.
type term struct {
	axes    []int // among the predictor's; the last runs fastest
	effects [][]float64
}

// An axis takes the cell of one column to a slot, and to a fraction of the way to the next slot.
// It has one slot more than the model's, with no effect, for the cells that have none there.
type axis struct {
	additive.Axis
	name   string // of its column
	column int    // among the numbers and then the categories, whose cell is the position of its level
	pieces []piece
}

// A piece holds the cells from its edge up to the next piece's. The last has the edge +∞, and is that of a missing
// number, since a search for NaN ends there.
type piece struct {
	edge         float64
	slot         int
	start, width float64 // the fraction is (cell − start)/width, or 0 if there is no width
}

func (a *axis) slots() int { return a.Slots() + 1 }

// limitedLines moves each line that has a range out of the first layer, and returns it as a curve of two knots.
func (p *predictor) limitedLines(ranges []additive.Range) (curves []additive.Term) {
	for _, r := range ranges {
		j, knots := r.Feature, slices.Compact([]float64{r.Low, r.High})
		codes := slices.Compact(slices.Sorted(slices.Values(r.Codes)))
		cells := slices.Concat(knots, slices.Repeat(p.fill[j:j+1], len(codes)+1))
		curve := additive.Term{Axes: []additive.Axis{{Input: additive.Input{Feature: j}, Knots: knots, Values: codes, Missing: true}}}
		for _, weights := range p.first.Weights {
			curve.Coef = append(curve.Coef, lists.Map(cells, func(cell float64) float64 { return weights[j] * (cell - p.center[j]) }))
			weights[j] = 0
		}
		curves = append(curves, curve)
	}
	return curves
}

func (p *predictor) addTerm(t additive.Term) error {
	var own term
	for _, a := range t.Axes {
		at := slices.IndexFunc(p.axes, func(other axis) bool { return reflect.DeepEqual(other.Axis, a) })
		if at < 0 {
			added, err := p.newAxis(a)
			if err != nil {
				return err
			}
			at, p.axes = len(p.axes), append(p.axes, added)
		}
		own.axes = append(own.axes, at)
	}
	none, run := make([]float64, len(p.bias)), t.Axes[len(t.Axes)-1].Slots()
	for slot := range t.Coef[0] {
		own.effects = append(own.effects, columnOf(t.Coef, slot))
		if (slot+1)%run == 0 {
			own.effects = append(own.effects, none)
		}
	}
	if len(t.Axes) == 2 {
		own.effects = append(own.effects, slices.Repeat([][]float64{none}, run+1)...)
	}
	p.terms = append(p.terms, own)
	return nil
}

func (p *predictor) newAxis(a additive.Axis) (axis, error) {
	for j, n := range p.numbers {
		if a.Input == (additive.Input{Feature: n.feature}) {
			return axis{a, n.title(), j, numberPieces(a)}, nil
		}
	}
	for j, c := range p.categories {
		if a.Input == c.input && a.Knots == nil && a.Cycle == "" {
			return axis{a, strconv.Quote(c.name), len(p.numbers) + j, levelPieces(a, c)}, nil
		}
	}
	return axis{}, errors.New("the model has a term that takes neither a number nor the levels of a category")
}

func numberPieces(a additive.Axis) []piece {
	edges := slices.Concat([]float64{math.Inf(-1)}, a.Knots)
	for _, value := range a.Values {
		edges = append(edges, value, math.Nextafter(value, math.Inf(1)))
	}
	slices.Sort(edges)
	missing := piece{edge: math.Inf(1), slot: a.Slots()}
	if a.Missing {
		missing.slot--
	}
	return append(lists.Map(slices.Compact(edges), func(edge float64) piece { return pieceFrom(a, edge) }), missing)
}

func levelPieces(a additive.Axis, c category) (pieces []piece) {
	for k, l := range c.levels {
		feature := l.feature
		if only := slices.Index(l.Shares, 1); only >= 0 {
			feature = c.levels[only].feature
		}
		slot := pieceFrom(a, float64(max(feature-a.Feature, -1))).slot
		pieces = append(pieces, piece{edge: float64(k), slot: slot})
	}
	return append(pieces, piece{edge: math.Inf(1), slot: a.Slots()})
}

func pieceFrom(a additive.Axis, edge float64) piece {
	if at, found := slices.BinarySearch(a.Values, edge); found {
		return piece{edge: edge, slot: len(a.Knots) + at}
	}
	switch next := sort.Search(len(a.Knots), func(k int) bool { return edge < a.Knots[k] }); {
	case len(a.Knots) == 0:
		return piece{edge: edge, slot: a.Slots()}
	case next == 0 || next == len(a.Knots):
		return piece{edge: edge, slot: max(next-1, 0)}
	default:
		return piece{edge, next - 1, a.Knots[next-1], a.Knots[next] - a.Knots[next-1]}
	}
}

// title describes an axis, with users' text quoted.
func (a *axis) title() string { return strings.TrimSpace(a.name + " " + string(a.Cycle)) }

// stride returns how many rows of a term's table lie between two slots of its axis d.
func (p *predictor) stride(t term, d int) int {
	if d+1 == len(t.axes) {
		return 1
	}
	return p.axes[t.axes[d+1]].slots()
}

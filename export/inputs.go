package export

import (
	"fmt"

	"github.com/nadir/nadir/internal/lists"
)

// encoded names the values that a graph derives from its inputs. Those that do not apply are empty.
type encoded struct {
	sums             string   // of the first layer
	centred, missing string   // of the numbers
	levels           []string // each category's position among its levels
	unseen           string   // how many categories have none
}

// firstLayer declares the inputs, and takes them to the sums of the first layer.
func (g *graph) firstLayer(p *predictor) encoded {
	row := encoded{sums: g.vector("bias", p.bias...)}
	if len(p.numbers) > 0 {
		g.addNumbers(p, &row)
	}
	if len(p.categories) > 0 {
		g.addCategories(p, &row)
	}
	if len(p.numbers)+len(p.categories) == 0 { // an intercept alone must still be told how many rows there are
		rows := g.input(Tensor{Name: "rows", Type: g.float, Meaning: "any value for each row"})
		zeros := g.op("Where", g.op("Equal", rows, rows), g.scalar(0), g.scalar(0))
		row.sums = g.op("Add", g.op("Unsqueeze", zeros, g.integers(1)), row.sums)
	}
	return row
}

func (g *graph) addCategories(p *predictor, row *encoded) {
	cells := g.input(Tensor{
		Name: "categories", Type: stringType, Columns: len(p.categories), Names: lists.Map(p.categories, func(c category) string { return c.name }),
		Meaning: "the text columns; a missing cell is empty",
	})
	row.unseen = g.integer(0)
	for j, c := range p.categories {
		var texts []string
		var codes []int
		for k, l := range c.levels {
			for _, text := range padded(l.spellings) {
				texts, codes = append(texts, text), append(codes, k)
			}
		}
		unknown := len(c.levels) - 1
		code := g.lookUp(g.columns(cells, g.integer(j)), texts, codes, unknown)
		weights := lists.Map(c.levels, func(l level) []float64 { return l.weights })
		row.levels = append(row.levels, code)
		row.sums = g.op("Add", row.sums, g.op("Gather", g.matrix("levels", weights), code))
		row.unseen = g.op("Add", row.unseen, g.cast(g.op("Equal", code, g.integer(unknown)), int64Type))
	}
}

func (g *graph) addNumbers(p *predictor, row *encoded) {
	x := g.numbers(p)
	row.centred = g.op("Sub", x, g.vector("center", lists.Map(p.numbers, func(n number) float64 { return n.center })...))
	if p.imputes() {
		missing := g.op("Not", g.op("Equal", x, x)) // IsNaN came late to float64 in some runtimes
		for _, value := range p.missingNumbers() {
			missing = g.op("Or", missing, g.op("Equal", x, g.scalar(value)))
		}
		row.missing, row.centred = missing, g.op("Where", missing, g.scalar(0), row.centred)
		ifMissing := g.matrix("if_missing", lists.Map(p.numbers, func(n number) []float64 { return n.ifMissing }))
		row.sums = g.op("Gemm", g.cast(missing, g.float), ifMissing, row.sums)
	}
	row.sums = g.op("Gemm", row.centred, g.matrix("weights", lists.Map(p.numbers, func(n number) []float64 { return n.weights })), row.sums)
}

// numbers declares the numeric input, and returns its columns that are in p.numbers.
func (g *graph) numbers(p *predictor) string {
	t := Tensor{Name: "features", Type: g.float, Columns: len(p.numbers), Meaning: "the columns of the matrix"}
	numbered := p.Encoding().Numbered
	if numbered == nil {
		t.Names, t.Meaning = lists.Map(p.numbers, func(n number) string { return n.name }), "the numeric columns; a missing cell is NaN"
	}
	if numbered == nil || !numbered.LIBSVM {
		return g.input(t)
	}
	// As other readers of LIBSVM do, give a column to the indices that the file skipped.
	first, last := min(numbered.First, 1), numbered.First+numbered.Count-1
	if numbered.Indices != nil {
		last = numbered.Indices[numbered.Count-1]
	}
	t.Columns, t.Meaning = last-first+1, fmt.Sprintf("the features %d to %d; an absent one is 0", first, last)
	if t.Columns == len(p.numbers) {
		return g.input(t)
	}
	return g.columns(g.input(t), g.integers(lists.Map(p.numbers, func(n number) int { return n.index - first })...))
}

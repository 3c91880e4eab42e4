package export

import (
	"encoding/json"
	"fmt"
	"io"
	"math"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/lists"
)

// ONNXOptions adjust [ONNX].
type ONNXOptions struct {
	// Float64 makes all real inputs and outputs float64. Without it they are
	// float32, unless that would spoil the predictions.
	Float64 bool
}

// A Signature is what an ONNX graph takes and gives.
type Signature struct {
	Inputs, Outputs []Tensor
	// NeedsFloat64 says that float32 would have spoiled the predictions.
	NeedsFloat64 bool
}

// A Tensor is an input or output, with any number of rows.
type Tensor struct {
	Name    string
	Type    string   // float32, float64, int64 or string
	Columns int      // 0 for a vector
	Names   []string // of the columns, if they have any
	Meaning string
}

// ONNX writes a model as an ONNX graph, which docs/reference/export.md describes. A row
// that [nadir.Model.Predict] would refuse gets NaN, and an empty label. A model that reads words is an error.
func ONNX(w io.Writer, m *nadir.Model, o ONNXOptions) (Signature, error) {
	p, err := newPredictor(m)
	if err != nil {
		return Signature{}, err
	}
	if len(p.texts) > 0 {
		return Signature{}, fmt.Errorf("the model reads column %q as words, which an ONNX export cannot do; "+
			"export it as Go, or fit it again without that column", p.texts[0].Name)
	}
	g := &graph{float: float32Type}
	g.signature.NeedsFloat64 = !p.fitsFloat32()
	if g.signature.NeedsFloat64 || o.Float64 {
		g.float = float64Type
	}
	row := g.firstLayer(p)
	// An activation could hide an infinite input.
	valid, scores := g.finite(row.sums), g.activate(row.sums, p.activation)
	if p.ceiling != nil {
		scores = g.op("Min", scores, g.scalar(*p.ceiling))
	}
	for _, layer := range p.later {
		scores = g.layer(scores, g.matrix("weights", layer.Weights), g.vector("bias", layer.Bias...), layer.Activation)
	}
	if p.Offset() != "" {
		offset := g.input(Tensor{Name: "offset", Type: g.float, Names: []string{p.Offset()}, Meaning: "added to the score"})
		scores = g.op("Add", scores, g.op("Unsqueeze", offset, g.integers(1)))
	}
	if p.Exposure() != "" {
		exposure := g.input(Tensor{Name: "exposure", Type: g.float, Names: []string{p.Exposure()}, Meaning: "multiplies the prediction"})
		scores = g.op("Add", scores, g.op("Unsqueeze", g.op("Log", exposure), g.integers(1)))
	}
	if p.reconstructs() {
		g.reconstruct(p, row, scores, valid)
	} else {
		g.respond(p, scores, g.op("And", valid, g.finite(scores)))
	}
	if row.unseen != "" {
		g.output(row.unseen, Tensor{Name: "unseen", Type: int64Type, Meaning: "how many of the row's categories match no level"})
	}

	file := modelProto(g, p.summary(), p.metadata(g.signature))
	if len(file) > math.MaxInt32 {
		return Signature{}, fmt.Errorf("the graph would take %d bytes, and an ONNX file holds at most 2 GiB", len(file))
	}
	_, err = w.Write(file)
	return g.signature, err
}

// respond declares the outputs that follow from the scores.
func (g *graph) respond(p *predictor, scores, valid string) {
	classes, link := p.Classes(), family.Of(p.Family()).Link
	switch link {
	case family.Log:
		scores = g.op("Exp", scores)
	case family.Share:
		scores = g.op("Sigmoid", scores)
	default:
	}
	if classes == nil {
		g.output(g.flat(g.orNaN(valid, scores)), Tensor{Name: "prediction", Type: g.float, Meaning: p.meaning()})
		return
	}
	logits := scores
	if link.Binary() {
		logits = g.op("Mul", scores, g.vector("sides", 0, 1))
	}
	var best string
	if threshold := p.Threshold(); threshold == 0 {
		best = g.node("", "ArgMax", []string{logits}, intAttribute("axis", 1))
	} else {
		second := g.columns(g.op("Softmax", logits), g.integers(1))
		best = g.cast(g.op("Not", g.op("Less", second, g.scalar(threshold))), int64Type)
	}
	best = g.op("Where", valid, best, g.integer(len(classes)))
	labels := tensorProto(stringType, len(classes)+1).text(6, classes...).text(6, "") // string_data
	label := g.op("Gather", g.constant("classes", labels), g.flat(best))
	g.output(label, Tensor{Name: "label", Type: stringType, Meaning: "the predicted class"})
	if !link.Probabilities() {
		g.output(g.flat(g.orNaN(valid, scores)), Tensor{Name: "score", Type: g.float, Meaning: "positive for the second class"})
		return
	}
	g.output(g.orNaN(valid, g.op("Softmax", logits)),
		Tensor{Name: "probabilities", Type: g.float, Columns: len(classes), Names: classes, Meaning: "of the classes"})
}

// metadata lets a program find the columns. Its values are JSON.
func (p *predictor) metadata(s Signature) (entries []message) {
	add := func(key string, value any) {
		text, _ := json.Marshal(value)                                   // strings always can be
		entries = append(entries, message{}.text(1, key).bytes(2, text)) // key, value
	}
	add("model", p.Family())
	add("target", p.Target())
	add("status", p.Training().Status)
	if classes := p.Classes(); classes != nil {
		add("classes", classes)
	}
	if p.Threshold() != 0 {
		add("threshold", p.Threshold())
	}
	for _, t := range s.Inputs {
		if t.Names != nil {
			add(t.Name, t.Names)
		}
	}
	units := map[string]string{}
	for _, n := range p.numbers {
		if n.unit != "" {
			units[n.name] = Unit(n.unit)
		}
	}
	if len(units) > 0 {
		add("units", units)
	}
	return entries
}

// encoded names the values that a graph derives from its inputs. Those that do not apply are empty.
type encoded struct {
	sums             string   // of the first layer
	numbers          string   // as they were given
	centred, missing string   // of the numbers
	levels           []string // each category's position among its levels
	cells            string   // the numbers, with NaN for a missing one, and then those positions
	derived          string   // the features of the formulas, less their centres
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
	if len(p.terms)+len(p.formulas) > 0 {
		row.cells = g.cells(row)
	}
	if len(p.formulas) > 0 {
		g.addFormulas(p, &row)
	}
	if len(p.terms) > 0 {
		g.addTerms(p, &row)
	}
	if len(p.numbers)+len(p.categories) == 0 { // an intercept alone must still be told how many rows there are
		rows := g.input(Tensor{Name: "rows", Type: g.float, Meaning: "any value for each row"})
		zeros := g.op("Where", g.op("Equal", rows, rows), g.scalar(0), g.scalar(0))
		row.sums = g.op("Add", g.op("Unsqueeze", zeros, g.integers(1)), row.sums)
	}
	return row
}

func (g *graph) cells(row encoded) string {
	var columns []string
	if row.missing != "" {
		columns = append(columns, g.op("Where", row.missing, g.scalar(math.NaN()), row.numbers))
	} else if row.numbers != "" {
		columns = append(columns, row.numbers)
	}
	for _, level := range row.levels {
		columns = append(columns, g.cast(g.op("Unsqueeze", level, g.integers(1)), g.float))
	}
	return g.concat(columns...)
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
			for _, text := range padded(l.Spellings) {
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
	row.numbers = x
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

package export

import (
	"encoding/json"
	"fmt"
	"io"
	"math"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/linear"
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

// ONNX writes a model as an ONNX graph, which docs/export.md describes. A row
// that [nadir.Model.Predict] would refuse gets NaN, and an empty label.
func ONNX(w io.Writer, m *nadir.Model, o ONNXOptions) (Signature, error) {
	p, g := newPredictor(m), &graph{float: float32Type}
	if g.signature.NeedsFloat64 = !p.fitsFloat32(); g.signature.NeedsFloat64 || o.Float64 {
		g.float = float64Type
	}
	sums, unseen := g.firstLayer(p)
	// An activation could hide an infinite input.
	valid, scores := g.finite(sums), g.activate(sums, p.activation)
	for _, layer := range p.later {
		inputs := []string{scores, g.matrix("weights", layer.Weights), g.vector("bias", layer.Bias...)}
		scores = g.activate(g.node("", "Gemm", inputs, intAttribute("transB", 1)), layer.Activation)
	}
	if p.Offset() != "" {
		offset := g.input(Tensor{Name: "offset", Names: []string{p.Offset()}, Meaning: "added to the score"}, g.float)
		scores = g.op("Add", scores, g.op("Unsqueeze", offset, g.integers(1)))
	}
	g.respond(p, scores, g.op("And", valid, g.finite(scores)))
	if unseen != "" {
		g.output(unseen, Tensor{Name: "unseen", Meaning: "how many of the row's categories match no level, and so add nothing"}, int64Type)
	}

	file := modelProto(g, p.summary(), p.metadata(g.signature))
	if len(file) > math.MaxInt32 {
		return Signature{}, fmt.Errorf("the graph would take %d bytes, and an ONNX file holds at most 2 GiB", len(file))
	}
	_, err := w.Write(file)
	return g.signature, err
}

// firstLayer returns the sums of the first layer and, if there are categories, each row's count of unseen levels.
func (g *graph) firstLayer(p *predictor) (sums, unseen string) {
	sums = g.vector("bias", p.bias...)
	if len(p.numbers) > 0 {
		sums = g.addNumbers(p, sums)
	}
	if len(p.categories) == 0 {
		return sums, ""
	}
	cells := g.input(Tensor{
		Name: "categories", Columns: len(p.categories), Names: each(p.categories, func(c category) string { return c.name }),
		Meaning: "the text columns; a missing cell is empty",
	}, stringType)
	unseen = g.integer(0)
	for j, c := range p.categories {
		var texts []string
		var codes []int
		for k, l := range c.levels {
			for _, text := range l.spellings {
				texts, codes = append(texts, text), append(codes, k)
			}
		}
		code := g.lookUp(g.columns(cells, g.integer(j)), texts, codes, len(c.levels))
		weights := append(each(c.levels, func(l level) []float64 { return l.weights }), make([]float64, len(p.bias)))
		sums = g.op("Add", sums, g.op("Gather", g.matrix("levels", weights), code))
		unseen = g.op("Add", unseen, g.cast(g.op("Equal", code, g.integer(len(c.levels))), int64Type))
	}
	return sums, unseen
}

func (g *graph) addNumbers(p *predictor, sums string) string {
	x := g.numbers(p)
	centred := g.op("Sub", x, g.vector("center", each(p.numbers, func(n number) float64 { return n.center })...))
	if p.imputes() {
		missing := g.op("Not", g.op("Equal", x, x)) // IsNaN came late to float64 in some runtimes
		for _, value := range p.missingNumbers() {
			missing = g.op("Or", missing, g.op("Equal", x, g.scalar(value)))
		}
		centred = g.op("Where", missing, g.scalar(0), centred)
		ifMissing := g.matrix("if_missing", each(p.numbers, func(n number) []float64 { return n.ifMissing }))
		sums = g.op("Gemm", g.cast(missing, g.float), ifMissing, sums)
	}
	return g.op("Gemm", centred, g.matrix("weights", each(p.numbers, func(n number) []float64 { return n.weights })), sums)
}

// numbers declares the numeric input, and returns its columns that are in p.numbers.
func (g *graph) numbers(p *predictor) string {
	t, numbered := Tensor{Name: "features", Columns: len(p.numbers)}, p.Encoding().Numbered
	switch {
	case numbered == nil:
		t.Names, t.Meaning = each(p.numbers, func(n number) string { return n.name }), "the numeric columns; a missing cell is NaN"
		return g.input(t, g.float)
	case !numbered.LIBSVM:
		t.Meaning = "the columns of the matrix"
		return g.input(t, g.float)
	}
	// As other readers of LIBSVM do, give a column to the indices that the file skipped.
	first, last := min(numbered.First, 1), numbered.First+numbered.Count-1
	if numbered.Indices != nil {
		last = numbered.Indices[numbered.Count-1]
	}
	t.Columns, t.Meaning = last-first+1, fmt.Sprintf("the features %d to %d; an absent one is 0", first, last)
	if t.Columns == len(p.numbers) {
		return g.input(t, g.float)
	}
	return g.columns(g.input(t, g.float), g.integers(each(p.numbers, func(n number) int { return n.index - first })...))
}

func (g *graph) activate(x, activation string) string {
	if activation == "" {
		return x
	}
	return g.op(map[string]string{"relu": "Relu", "tanh": "Tanh", "sigmoid": "Sigmoid"}[activation], x)
}

// respond declares the outputs that follow from the scores.
func (g *graph) respond(p *predictor, scores, valid string) {
	orNaN := func(x string) string { return g.op("Where", valid, x, g.scalar(math.NaN())) }
	flat := func(column string) string { return g.op("Squeeze", column, g.integers(1)) }
	classes := p.Classes()
	if p.Family() == linear.Poisson {
		scores = g.op("Exp", scores)
	}
	if classes == nil {
		g.output(flat(orNaN(scores)), Tensor{Name: "prediction", Meaning: "the expected target"}, g.float)
		return
	}
	logits := scores
	if p.Family() != linear.Softmax {
		logits = g.op("Mul", scores, g.vector("sides", 0, 1))
	}
	best := g.op("Where", valid, g.node("", "ArgMax", []string{logits}, intAttribute("axis", 1)), g.integer(len(classes)))
	label := g.op("Gather", g.constant("classes", textsProto(append(p.Classes(), ""))), flat(best))
	g.output(label, Tensor{Name: "label", Meaning: "the predicted class"}, stringType)
	if p.Family() == linear.SVM {
		g.output(flat(orNaN(scores)), Tensor{Name: "score", Meaning: "positive for the second class"}, g.float)
		return
	}
	g.output(orNaN(g.op("Softmax", logits)), Tensor{Name: "probabilities", Columns: len(classes), Names: classes, Meaning: "of the classes"}, g.float)
}

// metadata lets a program find the columns. Its values are JSON.
func (p *predictor) metadata(s Signature) (entries [][2]string) {
	add := func(key string, value any) {
		text, _ := json.Marshal(value) // strings always can be
		entries = append(entries, [2]string{key, string(text)})
	}
	add("model", p.Family())
	add("target", p.Target())
	add("status", p.Training().Status)
	if classes := p.Classes(); classes != nil {
		add("classes", classes)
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

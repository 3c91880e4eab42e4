package export

import (
	"encoding/json"
	"fmt"
	"io"
	"math"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/internal/family"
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
// that [nadir.Model.Predict] would refuse gets NaN, and an empty label.
func ONNX(w io.Writer, m *nadir.Model, o ONNXOptions) (Signature, error) {
	p, g := newPredictor(m), &graph{float: float32Type}
	g.signature.NeedsFloat64 = !p.fitsFloat32()
	if g.signature.NeedsFloat64 || o.Float64 {
		g.float = float64Type
	}
	row := g.firstLayer(p)
	// An activation could hide an infinite input.
	valid, scores := g.finite(row.sums), g.activate(row.sums, p.activation)
	for _, layer := range p.later {
		scores = g.layer(scores, g.matrix("weights", layer.Weights), g.vector("bias", layer.Bias...), layer.Activation)
	}
	if p.Offset() != "" {
		offset := g.input(Tensor{Name: "offset", Type: g.float, Names: []string{p.Offset()}, Meaning: "added to the score"})
		scores = g.op("Add", scores, g.op("Unsqueeze", offset, g.integers(1)))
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
	_, err := w.Write(file)
	return g.signature, err
}

// respond declares the outputs that follow from the scores.
func (g *graph) respond(p *predictor, scores, valid string) {
	classes, link := p.Classes(), family.Of(p.Family()).Link
	if link == family.Log {
		scores = g.op("Exp", scores)
	}
	if classes == nil {
		g.output(g.flat(g.orNaN(valid, scores)), Tensor{Name: "prediction", Type: g.float, Meaning: "the expected target"})
		return
	}
	logits := scores
	if link.Binary() {
		logits = g.op("Mul", scores, g.vector("sides", 0, 1))
	}
	best := g.op("Where", valid, g.node("", "ArgMax", []string{logits}, intAttribute("axis", 1)), g.integer(len(classes)))
	label := g.op("Gather", g.constant("classes", textsProto(append(p.Classes(), ""))), g.flat(best))
	g.output(label, Tensor{Name: "label", Type: stringType, Meaning: "the predicted class"})
	if !link.Probabilities() {
		g.output(g.flat(g.orNaN(valid, scores)), Tensor{Name: "score", Type: g.float, Meaning: "positive for the second class"})
		return
	}
	g.output(g.orNaN(valid, g.op("Softmax", logits)),
		Tensor{Name: "probabilities", Type: g.float, Columns: len(classes), Names: classes, Meaning: "of the classes"})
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

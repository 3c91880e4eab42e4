package nadir

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/nadir/nadir/additive"
	"github.com/nadir/nadir/internal/atomicfile"
	"github.com/nadir/nadir/internal/conformal"
	"github.com/nadir/nadir/internal/dataset"
	"github.com/nadir/nadir/internal/explain"
	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/neural"
	"github.com/nadir/nadir/table"
)

const (
	fileFormat  = "nadir-model"
	fileVersion = 2
)

// file is the model file, which docs/reference/model-file.md describes.
type file struct {
	Format    string            `json:"format"`
	Version   int               `json:"version"`
	Model     linear.Family     `json:"model"`
	Target    string            `json:"target,omitempty"`
	Weights   string            `json:"weights,omitempty"`
	Counts    string            `json:"counts,omitempty"`
	Offset    string            `json:"offset,omitempty"`
	Exposure  string            `json:"exposure,omitempty"`
	Classes   []string          `json:"classes,omitempty"`
	Threshold float64           `json:"threshold,omitempty"`
	Training  Training          `json:"training"`
	Encoding  *table.Encoding   `json:"encoding"`
	Center    numbers           `json:"center"`
	Fill      numbers           `json:"fill,omitempty"`
	Deviation numbers           `json:"deviation"`
	Intercept numbers           `json:"intercept,omitempty"`
	Coef      []coefficients    `json:"coef,omitempty"`
	Additive  *additive.Model   `json:"additive,omitempty"`
	Effects   []explain.Summary `json:"effects,omitempty"`
	Network   *networkFile      `json:"network,omitempty"`
	Intervals *conformal.Model  `json:"intervals,omitempty"`
}

// networkFile is what a network has in the model file, in place of coefficients.
type networkFile struct {
	Activation  neural.Activation `json:"activation"`
	Scale       numbers           `json:"scale"`
	Layers      []layerFile       `json:"layers"`
	DecoderBias numbers           `json:"decoder_bias,omitempty"`
}

type layerFile struct {
	Weights numbers `json:"weights"`
	Bias    numbers `json:"bias"`
}

// numbers is a list that refuses null, which encoding/json would read as zero.
type numbers []float64

// MarshalJSON writes no numbers as a list too.
func (n numbers) MarshalJSON() ([]byte, error) { return json.Marshal(append([]float64{}, n...)) }

func (n *numbers) UnmarshalJSON(text []byte) error {
	if slices.Contains(text, 'n') {
		return errors.New("a list of numbers holds something else")
	}
	return json.Unmarshal(text, (*[]float64)(n))
}

// Write writes the model as JSON. The same fit gives the same bytes.
func (m *Model) Write(w io.Writer) error {
	if m.predictor == nil {
		return errors.New("the model is empty")
	}
	s, c := m.schema, m.schema.Columns
	f := file{
		Format: fileFormat, Version: cmp.Or(m.version, fileVersion),
		Model: s.Family, Target: c.Target, Weights: c.Weights, Counts: c.Counts, Classes: s.Classes,
		Offset: m.Offset(), Exposure: m.Exposure(), Threshold: s.Threshold, Intervals: m.intervals,
		Training: m.training, Encoding: s.Encoding, Deviation: m.deviation,
	}
	if p := m.linear(); p != nil {
		f.Additive, f.Effects = m.Additive(), m.summaries
		f.Center, f.Fill, f.Intercept = p.Center, p.Fill, p.Intercept
		f.Coef = lists.Map(p.Coef, func(list []float64) coefficients { return compress(list, m.training.L1 > 0) })
	} else if p := m.Network(); p != nil {
		f.Center, f.Fill, f.Network = p.Center, p.Fill, &networkFile{
			Activation: p.Activation, Scale: p.Scale, DecoderBias: p.DecoderBias,
			Layers: lists.Map(p.Layers, func(l neural.Layer) layerFile { return layerFile{l.Weights, l.Bias} }),
		}
	}
	return json.NewEncoder(w).Encode(f)
}

// MarshalJSON returns the model file. Its receiver is a value so that a Model inside another value has it too.
func (m Model) MarshalJSON() ([]byte, error) {
	var text bytes.Buffer
	err := m.Write(&text)
	return text.Bytes(), err
}

// UnmarshalJSON replaces m, which must not be in use, by the model in a model file.
func (m *Model) UnmarshalJSON(text []byte) error {
	if string(text) == "null" { // as for any other type
		return nil
	}
	read, err := Read(bytes.NewReader(text))
	if err == nil {
		*m = *read
	}
	return err
}

// Save writes the model to a file. Whatever happens, the file is either the new
// model, whole, or as it was before.
func (m *Model) Save(path string) error { return atomicfile.Write(path, m.Write) }

// Load reads a model from a file.
func Load(path string) (*Model, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // it was only read
	m, err := Read(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Read reads a model that [Model.Write] wrote.
func Read(r io.Reader) (*Model, error) {
	var f file
	// A field of the wrong type leaves the others filled, so the header can be judged first.
	err := json.NewDecoder(r).Decode(&f)
	switch {
	case errors.Is(err, io.EOF):
		return nil, errors.New("the model file is empty")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("the model file is cut short")
	case f.Format != fileFormat && err != nil:
		return nil, fmt.Errorf("this is not a Nadir model file (%w)", err)
	case f.Format != fileFormat:
		return nil, errors.New("this is not a Nadir model file")
	case f.Version > fileVersion:
		return nil, fmt.Errorf("the model file has version %d, and this Nadir reads up to version %d; upgrade it", f.Version, fileVersion)
	}
	var m *Model
	if err == nil {
		m, err = f.model()
	}
	if err != nil {
		return nil, fmt.Errorf("the model file is damaged: %w", err)
	}
	return m, nil
}

// model checks that the parts of a file agree, and returns them as a model.
func (f *file) model() (*Model, error) {
	predictor, err := f.predictor()
	if err != nil {
		return nil, err
	}
	if f.Version < 1 || f.Encoding == nil {
		return nil, errors.New("it has no version or no encoding")
	}
	f.Encoding.Version1 = f.Version == 1
	// Nothing is allocated by a size that the encoding declares until this has passed.
	if err := errors.Join(f.Encoding.Validate(), predictor.Validate()); err != nil {
		return nil, err
	}
	s := dataset.Schema{
		Family: f.Model, Classes: f.Classes, Encoding: f.Encoding, Threshold: f.Threshold,
		Columns: dataset.Columns{
			Target: f.Target, Weights: f.Weights, Counts: f.Counts, Offset: cmp.Or(f.Exposure, f.Offset), Exposure: f.Exposure != "",
		},
	}
	switch t, v, features := f.Training, f.Training.Validation, len(f.Center); {
	case f.Encoding.Len() != features || len(f.Deviation) != features:
		return nil, fmt.Errorf("it declares %d features and holds %d coefficients and %d deviations",
			f.Encoding.Len(), features, len(f.Deviation))
	case f.Model.Classifies() && len(f.Classes) != predictor.Width(), !f.Model.Classifies() && f.Classes != nil:
		return nil, fmt.Errorf("its %d classes do not fit its coefficients", len(f.Classes))
	case s.PerClass() && f.Offset != "":
		return nil, errors.New("a softmax model cannot have an offset")
	case f.Exposure != "" && (f.Offset != "" || s.Kind().Link != family.Log):
		return nil, errors.New("it has an exposure beside an offset, or with no log link")
	case f.Threshold != 0 && !(f.Threshold > 0 && f.Threshold <= 1 && s.CheckThreshold() == nil):
		return nil, errors.New("its threshold is not a probability of one of two classes")
	case t.ClassWeights != nil && len(t.ClassWeights) != len(f.Classes):
		return nil, fmt.Errorf("it has %d classes and %d class weights", len(f.Classes), len(t.ClassWeights))
	case v != nil && (v.Best < 0 || v.Best >= len(v.Points)):
		return nil, errors.New("its best penalty is not among those tried")
	}
	if f.Intervals != nil {
		if err := f.Intervals.Validate(len(f.Center)); err != nil {
			return nil, err
		}
	}
	m := &Model{
		schema: s, predictor: predictor, deviation: f.Deviation, intervals: f.Intervals, training: f.Training, version: f.Version,
		workspaces: new(sync.Pool),
	}
	if f.Effects == nil || m.Additive() == nil {
		return m, nil
	}
	err = m.parts().Restore(f.Effects)
	m.summaries = f.Effects
	return m, err
}

func (f *file) predictor() (dataset.Predictor, error) {
	if n := f.Network; n != nil {
		return &neural.Model{
			Family: f.Model, Activation: n.Activation, Center: f.Center, Scale: n.Scale, Fill: f.Fill, DecoderBias: n.DecoderBias,
			Layers: lists.Map(n.Layers, func(l layerFile) neural.Layer { return neural.Layer{Weights: l.Weights, Bias: l.Bias} }),
		}, nil
	}
	coef, err := expand(f.Coef, len(f.Center))
	lines := &linear.Model{Family: f.Model, Coef: coef, Center: f.Center, Fill: f.Fill, Intercept: f.Intercept}
	if f.Additive == nil {
		return lines, err
	}
	f.Additive.Lines = lines
	return f.Additive, err
}

// coefficients are one output's, as the model file has them: a list of them
// all or, if At is set, an object with those that are not zero.
type coefficients struct {
	At     []int   `json:"at"`
	Values numbers `json:"values"`
}

// compress takes the short form, if that is allowed and most of the list is zeros.
func compress(list []float64, allowed bool) coefficients {
	if !allowed {
		return coefficients{Values: list}
	}
	short := coefficients{At: []int{}, Values: numbers{}}
	for j, value := range list {
		if value != 0 {
			short.At, short.Values = append(short.At, j), append(short.Values, value)
		}
	}
	if 4*len(short.At) >= len(list) {
		return coefficients{Values: list}
	}
	return short
}

// expand returns a full list for each output.
func expand(outputs []coefficients, features int) ([][]float64, error) {
	full, room := make([][]float64, len(outputs)), dataset.MostCoefficients
	for _, c := range outputs {
		if c.At != nil {
			room -= features
		}
		if room < 0 {
			return nil, fmt.Errorf("%d features times %d outputs is past the limit of %d coefficients",
				features, len(outputs), dataset.MostCoefficients)
		}
	}
	for k, c := range outputs {
		if c.At == nil {
			full[k] = c.Values
			continue
		}
		full[k] = make([]float64, features)
		for e, j := range c.At {
			if j < 0 || j >= features || e > 0 && j <= c.At[e-1] {
				return nil, fmt.Errorf("coefficient %d is repeated, out of order, or not among the %d features", j, features)
			}
			full[k][j] = c.Values[e]
		}
	}
	return full, nil
}

// shortForm has coefficients' fields without its methods.
type shortForm coefficients

func (c coefficients) MarshalJSON() ([]byte, error) {
	if c.At == nil {
		return json.Marshal(c.Values)
	}
	return json.Marshal(shortForm(c))
}

func (c *coefficients) UnmarshalJSON(text []byte) error {
	if !bytes.HasPrefix(text, []byte("{")) {
		return c.Values.UnmarshalJSON(text)
	}
	if err := json.Unmarshal(text, (*shortForm)(c)); err != nil {
		return err
	}
	if c.At == nil || len(c.At) != len(c.Values) || slices.Contains(text, 'n') {
		return errors.New("a sparse list of coefficients does not have one place for each value")
	}
	return nil
}

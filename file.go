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

	"github.com/nadir/nadir/internal/atomicfile"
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
	header
	Model     linear.Family   `json:"model"`
	Target    string          `json:"target,omitempty"`
	Weights   string          `json:"weights,omitempty"`
	Counts    string          `json:"counts,omitempty"`
	Offset    string          `json:"offset,omitempty"`
	Classes   []string        `json:"classes,omitempty"`
	Training  Training        `json:"training"`
	Encoding  *table.Encoding `json:"encoding"`
	Center    numbers         `json:"center"`
	Fill      numbers         `json:"fill,omitempty"`
	Deviation numbers         `json:"deviation"`
	Intercept numbers         `json:"intercept,omitempty"`
	Coef      []coefficients  `json:"coef,omitempty"`
	Network   *networkFile    `json:"network,omitempty"`
}

type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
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
	f := file{
		header: header{fileFormat, cmp.Or(m.version, fileVersion)},
		Model:  m.family, Target: m.target, Weights: m.weights, Counts: m.counts, Offset: m.offset, Classes: m.classes,
		Training: m.training, Encoding: m.encoding, Deviation: m.deviation,
	}
	switch p := m.predictor.(type) {
	case *linear.Model:
		f.Center, f.Fill, f.Intercept = p.Center, p.Fill, p.Intercept
		f.Coef = convert(p.Coef, func(list []float64) coefficients { return compress(list, m.training.L1 > 0) })
	case *neural.Model:
		f.putNetwork(p)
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
	if f.Encoding != nil {
		f.Encoding.Version1 = f.Version == 1
	}
	m := &Model{
		family: f.Model, target: f.Target, weights: f.Weights, counts: f.Counts, offset: f.Offset, classes: f.Classes,
		training: f.Training, encoding: f.Encoding, deviation: f.Deviation, version: f.Version,
	}
	if f.Network != nil {
		m.predictor = f.network()
	} else if err == nil {
		m.linear = &linear.Model{Family: f.Model, Center: f.Center, Fill: f.Fill, Intercept: f.Intercept}
		m.predictor = m.linear
		m.linear.Coef, err = expand(f.Coef, len(f.Center))
	}
	if err == nil {
		err = m.validate(len(f.Center))
	}
	if err != nil {
		return nil, fmt.Errorf("the model file is damaged: %w", err)
	}
	return m, nil
}

// validate checks that the parts of a loaded model agree. Nothing is allocated
// by a size that the file declares until this has passed.
func (m *Model) validate(features int) error {
	if m.version < 1 || m.encoding == nil {
		return errors.New("it has no version or no encoding")
	}
	if err := errors.Join(m.encoding.Validate(), m.predictor.Validate()); err != nil {
		return err
	}
	v := m.training.Validation
	switch {
	case m.encoding.Len() != features || len(m.deviation) != features:
		return fmt.Errorf("it declares %d features and holds %d coefficients and %d deviations", m.encoding.Len(), features, len(m.deviation))
	case m.family.Classifies() && len(m.classes) != m.predictor.Width(), !m.family.Classifies() && m.classes != nil:
		return fmt.Errorf("its %d classes do not fit its coefficients", len(m.classes))
	case m.perClass() && m.offset != "":
		return errors.New("a softmax model cannot have an offset")
	case m.training.ClassWeights != nil && len(m.training.ClassWeights) != len(m.classes):
		return fmt.Errorf("it has %d classes and %d class weights", len(m.classes), len(m.training.ClassWeights))
	case v != nil && (v.Best < 0 || v.Best >= len(v.Points)):
		return errors.New("its best penalty is not among those tried")
	}
	return nil
}

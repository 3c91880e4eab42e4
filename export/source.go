package export

import (
	"bytes"
	"cmp"
	"embed"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"go/format"
	"go/token"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"unicode"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/internal/family"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/internal/wording"
	"github.com/nadir/nadir/table"
)

// GoOptions adjust [Go].
type GoOptions struct {
	Package string // defaults to "model"
}

// IsPackageName reports whether [Go] takes a name for its package.
func IsPackageName(name string) bool { return token.IsIdentifier(name) && name != "_" }

//go:embed *.tmpl
var templates embed.FS

// Go writes a model as a file of Go, with a function Predict. The file imports only
// the standard library, and computes in float64.
func Go(w io.Writer, m *nadir.Model, o GoOptions) error {
	p, err := newPredictor(m)
	if err != nil {
		return err
	}
	s := newSource(p)
	s.Package = cmp.Or(o.Package, "model")
	if !IsPackageName(s.Package) {
		return fmt.Errorf("%q cannot be the name of a Go package", s.Package)
	}
	functions := template.FuncMap{
		"quote": strconv.Quote, "floats": s.floats, "rows": s.rows,
		"quoted":  func(texts []string) string { return stringsLiteral(texts, strconv.Quote) },
		"escaped": func(texts []string) string { return stringsLiteral(texts, strconv.QuoteToASCII) },
	}
	t := template.Must(template.New("model.go.tmpl").Funcs(functions).ParseFS(templates, "*.tmpl"))
	var text bytes.Buffer
	if err := t.Execute(&text, s); err != nil {
		return err
	}
	formatted, err := format.Source(text.Bytes())
	if err != nil {
		return err
	}
	_, err = w.Write(formatted)
	return err
}

// A source is what the template needs. Users' text reaches the file only as an identifier or quoted,
// which escapes all that could end a string or a comment, or hide in one.
type source struct {
	Package, Summary, Meaning string
	Link                      family.Link
	Classes                   []string
	Threshold                 float64

	Table, Sparse, Imputes, Dates bool
	Numbers, Categories, Texts    []sourceColumn
	Offset                        *sourceColumn
	Exposure, Share               bool // the offset is an exposure; the prediction is a share
	Width                         int  // of a dense row of numbers
	MissingNumbers                []float64

	Indices, Centers, Bias []float64
	FarCenters             map[int]float64
	Weights, IfMissing     []sourceRow
	Activation             string
	Later                  []sourceLayer
	Activations            map[string]bool
	Fill                   []float64 // of an autoencoder
	Decoder                []sourceRow
	sourceTerms

	// Packed has the weights as base64, which compiles many times faster than literals.
	Packed bool
}

type sourceColumn struct {
	Name, Field, Unit string
	Date              bool
	Levels            []level
	Vocabulary        *table.Vocabulary
	First, Unknown    int // the rows of weights for its first level or word, and for other text
}

type sourceLayer struct {
	Weights    []sourceRow
	Bias       []float64
	Activation string
}

type sourceRow struct {
	values  []float64
	comment string
}

// mostLiterals is the largest number of weights that are written as literals.
const mostLiterals = 10_000

func newSource(p *predictor) *source {
	numbered := p.Encoding().Numbered
	s := &source{
		Summary: p.summary(), Meaning: p.meaning(), Link: family.Of(p.Family()).Link, Classes: p.Classes(), Threshold: p.Threshold(),
		Table: numbered == nil, Sparse: numbered != nil && numbered.LIBSVM, Imputes: p.imputes(),
		Width: len(p.numbers), MissingNumbers: p.missingNumbers(),
		Bias: p.bias, Activation: p.activation, Activations: map[string]bool{p.activation: true},
	}
	taken := map[string]bool{}
	s.addNumbers(p, taken)
	for _, c := range p.categories {
		column := sourceColumn{Name: c.name, Field: identifier(c.name, taken), Levels: c.levels}
		column.First, column.Unknown = len(s.Weights), len(s.Weights)+len(c.levels)-1
		for k, l := range c.levels {
			is := strconv.Quote(append(l.Spellings, "")[0]) // it has none if its text means a missing cell
			if k == len(c.levels)-1 {
				is = "unknown"
			}
			c.levels[k].Row = len(s.Weights)
			s.Weights = append(s.Weights, sourceRow{l.weights, strconv.Quote(c.name) + " is " + is})
		}
		s.Categories = append(s.Categories, column)
	}
	s.addDerived(p, taken)
	if name := cmp.Or(p.Offset(), p.Exposure()); name != "" {
		s.Offset = &sourceColumn{Name: name, Field: identifier(name, taken)}
	}
	s.Exposure, s.Share = p.Exposure() != "", s.Link == family.Share
	count := (len(s.Weights)+len(s.Derived))*len(p.bias) + s.addTerms(p)
	for _, layer := range p.later {
		byInput := lists.Map(lists.UpTo(len(layer.Weights[0])), func(j int) sourceRow { return sourceRow{values: columnOf(layer.Weights, j)} })
		s.Later = append(s.Later, sourceLayer{byInput, layer.Bias, layer.Activation})
		s.Activations[layer.Activation] = true
		count += len(byInput) * len(layer.Bias)
	}
	if p.reconstructs() {
		s.Fill = lists.Map(p.numbers, func(n number) float64 { return n.fill })
		s.Decoder = lists.Map(p.slots(), func(one slot) sourceRow {
			return sourceRow{values: append([]float64{one.share, one.scale, one.shift, one.bias}, one.weights...)}
		})
	}
	s.Packed = count > mostLiterals
	return s
}

func (s *source) addNumbers(p *predictor, taken map[string]bool) {
	s.FarCenters = map[int]float64{}
	for _, n := range p.numbers {
		if s.Table {
			column := sourceColumn{Name: n.name, Field: identifier(n.name, taken), Date: n.unit == "date"}
			if n.unit != "" && !column.Date {
				column.Unit = Unit(n.unit)
			}
			s.Numbers, s.Dates = append(s.Numbers, column), s.Dates || column.Date
		}
		if s.Sparse && n.center != 0 {
			s.FarCenters[n.index] = n.center
		}
		s.Indices, s.Centers = append(s.Indices, float64(n.index)), append(s.Centers, n.center)
		s.Weights = append(s.Weights, sourceRow{n.weights, n.title()})
		if s.Imputes {
			s.IfMissing = append(s.IfMissing, sourceRow{n.ifMissing, n.title()})
		}
	}
}

// identifier makes an exported name that is not yet taken: BodyMassG of body_mass_g.
func identifier(name string, taken map[string]bool) string {
	words := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	stem := strings.Join(lists.Map(words, wording.Capital), "")
	if !token.IsExported(stem) {
		stem = "X" + stem
	}
	name = stem
	for n := 2; taken[name]; n++ {
		name = fmt.Sprint(stem, "_", n)
	}
	taken[name] = true
	return name
}

// floats writes a []float64 with all its digits.
func (s *source) floats(values []float64) string {
	const perLine = 4
	lines := slices.Collect(slices.Chunk(values, perLine))
	return s.rows(lists.Map(lines, func(line []float64) sourceRow { return sourceRow{values: line} }))
}

// rows writes one []float64 of all the rows, a line for each.
func (s *source) rows(rows []sourceRow) string {
	var text strings.Builder
	if s.Packed {
		values := slices.Concat(lists.Map(rows, func(r sourceRow) []float64 { return r.values })...)
		raw, _ := binary.Append(nil, binary.LittleEndian, values) // they have a fixed size
		for line := range slices.Chunk(raw, 90) {
			text.WriteString(base64.StdEncoding.EncodeToString(line) + "\n")
		}
		return "unpack(`\n" + text.String() + "`)"
	}
	for _, row := range rows {
		for _, value := range row.values {
			text.WriteString(strconv.FormatFloat(value, 'g', -1, 64) + ", ")
		}
		if row.comment != "" {
			text.WriteString("// " + row.comment)
		}
		text.WriteByte('\n')
	}
	return "[]float64{\n" + text.String() + "}"
}

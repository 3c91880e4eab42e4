package export

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/nadir/nadir/additive"
	"github.com/nadir/nadir/formula"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/wording"
	"github.com/nadir/nadir/table"
)

// An added is a [table.Added], with the weights of its features.
type added struct {
	text     string
	root     *formula.Node
	operands []operand // one for each variable
	features []number
	// These limit each feature. They are nil for a model that has no ranges.
	lows, highs []float64
}

// An operand is a column in a formula. It has exported fields for the template of a Go export.
type operand struct {
	Column int // as for an axis
	// Steps is for a category. The steps of a row's levels add up to the feature that gets the formula's value, or to
	// less than 0 if none does. A missing or unknown level has no step.
	Steps []int
}

// addOperand adds a column that only formulas use, and so has no weights.
func (p *predictor) addOperand(field table.Field) {
	none := make([]float64, len(p.bias))
	if field.Numeric() {
		p.numbers = append(p.numbers, number{
			name: field.Name, unit: field.Unit, weights: none, ifMissing: none, feature: noFeature, indicator: noFeature,
		})
		return
	}
	c := category{name: field.Name}
	for _, texts := range append(spellings(field.Levels, p.Encoding()), nil) {
		c.levels = append(c.levels, level{Spellings: texts, weights: none, feature: noFeature})
	}
	p.categories = append(p.categories, c)
}

// addFormula adds the formula whose features start at j, after every column.
func (p *predictor) addFormula(a table.Added, j int) error {
	parsed, err := formula.Parse(a.Formula)
	if err != nil {
		return err
	}
	f, stride := added{text: a.Formula, root: parsed.Root}, a.Len()
	for _, v := range a.Variables {
		o := operand{Column: slices.IndexFunc(p.numbers, func(n number) bool { return n.name == v.Column })}
		if v.Levels > 0 {
			o.Column = len(p.numbers) + slices.IndexFunc(p.categories, func(c category) bool { return c.name == v.Column })
			first := int(kernel.Bit(v.Reference))
			stride /= max(v.Levels-first, 1)
			for k := range v.Levels {
				o.Steps = append(o.Steps, (k-first)*stride)
			}
			if v.Reference {
				o.Steps[0] = -a.Len()
			}
		}
		f.operands = append(f.operands, o)
	}
	for k := range a.Len() {
		n := p.number(j + k)
		n.fill = p.fill[n.feature] - n.center
		f.features = append(f.features, n)
		if model := p.Additive(); model != nil {
			r := additive.Range{Low: -math.MaxFloat32, High: math.MaxFloat32}
			if at := slices.IndexFunc(model.Ranges, func(r additive.Range) bool { return r.Feature == n.feature }); at >= 0 {
				r = model.Ranges[at]
			}
			f.lows, f.highs = append(f.lows, r.Low), append(f.highs, r.High)
		}
	}
	p.formulas = append(p.formulas, f)
	return nil
}

// derived returns the features of the texts, and then those of the formulas.
func (p *predictor) derived() (features []number) {
	for _, t := range p.texts {
		features = append(features, t.features...)
	}
	for _, f := range p.formulas {
		features = append(features, f.features...)
	}
	return features
}

// constant returns a node's value, if it uses no number. A category counts as 1.
func (f *added) constant(n *formula.Node) (value float64, ok bool) {
	for k, o := range f.operands {
		if o.Steps == nil && n.Uses(k) {
			return 0, false
		}
	}
	return n.Value(func(int) float64 { return 1 }), true
}

// expression writes a node as Go. It works the constants out, since Go would do so exactly, or as integers.
func (f *added) expression(n *formula.Node) string {
	switch value, ok := f.constant(n); {
	case ok && math.IsNaN(value):
		return "math.NaN()"
	case ok && math.IsInf(value, 0):
		return fmt.Sprintf("math.Inf(%v)", math.Copysign(1, value))
	case ok:
		return strconv.FormatFloat(value, 'g', -1, 64)
	case n.Op == formula.Variable:
		return fmt.Sprintf("cells[%d]", f.operands[n.Variable].Column)
	}
	first := f.expression(n.Args[0])
	switch n.Op {
	case formula.Negate:
		return "-(" + first + ")"
	case "+", "-", "*", "/":
		return "(" + first + " " + n.Op + " " + f.expression(n.Args[1]) + ")"
	case "^":
		return "math.Pow(" + first + ", " + f.expression(n.Args[1]) + ")"
	case "max", "min":
		return "math." + wording.Capital(n.Op) + "(" + first + ", " + f.expression(n.Args[1]) + ")"
	case "sigmoid":
		return "(1 / (1 + math.Exp(-(" + first + "))))"
	case "softplus":
		return "softplus(" + first + ")"
	default:
		return "math." + wording.Capital(n.Op) + "(" + first + ")"
	}
}

package table

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/nadir/nadir/formula"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
)

// An Added is a feature that a formula works out from columns.
//
// If the formula is a product with categories among its factors, it gives a feature for each combination of their
// levels, the last category's running fastest. A row's own has the formula's value with 1 for each category, and the
// others are 0. If a cell is missing, or a level is unknown, all the features are missing.
type Added struct {
	Formula string `json:"formula"` // as [formula.Parse] reads it
	// Variables has an element for each of [formula.Formula.Variables].
	Variables []Variable `json:"variables"`
}

// A Variable is a column in a formula.
type Variable struct {
	Column string `json:"column"`           // the name of one of [Encoding.Inputs]
	Levels int    `json:"levels,omitempty"` // how many that has, if it is a category
	// Reference says that the first level has no features.
	Reference bool `json:"reference,omitempty"`
}

// mostAdded is the most features that one formula may give.
const mostAdded = 10_000

// Len returns the number of features.
func (a *Added) Len() int {
	n := 1
	for _, v := range a.Variables {
		n = min(n*v.width(), mostAdded+1) // a product of many could overflow
	}
	return n
}

func (v Variable) firstLevel() int { return int(kernel.Bit(v.Reference)) }

func (v Variable) width() int { return max(v.Levels, 1) - v.firstLevel() }

func (a *Added) hasNumbers() bool {
	return slices.ContainsFunc(a.Variables, func(v Variable) bool { return v.Levels == 0 })
}

// A compiled is an [Added] that is ready to be worked out.
type compiled struct {
	*Added
	root   *formula.Node
	inputs []int // the place of each variable among the encoding's inputs
}

// compile checks that the formula suits the inputs.
func (a *Added) compile(inputs []Field) (compiled, error) {
	parsed, err := formula.Parse(a.Formula)
	if err != nil {
		return compiled{}, err
	}
	if len(a.Variables) == 0 || len(a.Variables) != len(parsed.Variables) {
		return compiled{}, errors.New("it must use a column, and have one for each of its names")
	}
	c := compiled{Added: a, root: parsed.Root}
	for k, v := range a.Variables {
		at := slices.IndexFunc(inputs, func(f Field) bool { return f.Name == v.Column })
		switch {
		case at < 0 || v.Levels != len(inputs[at].Levels) || v.Reference && v.Levels == 0:
			return compiled{}, fmt.Errorf("column %q is not as the formula takes it", v.Column)
		case inputs[at].Vocabulary != nil:
			return compiled{}, fmt.Errorf("column %q is read as words, so it has no one value", v.Column)
		case v.Levels > 0 && !parsed.Root.HasFactor(k):
			return compiled{}, fmt.Errorf("column %q is a category, so it can only multiply all the rest", v.Column)
		}
		c.inputs = append(c.inputs, at)
	}
	if a.Len() > mostAdded {
		return compiled{}, fmt.Errorf("its levels give more than %d features", mostAdded)
	}
	return c, nil
}

// names returns the formula, followed by the levels that each feature is for.
func (c compiled) names(inputs []Field) []string {
	names, separator := []string{c.Formula}, "="
	for k, v := range c.Variables {
		if v.Levels == 0 {
			continue
		}
		var longer []string
		for _, name := range names {
			for _, level := range inputs[c.inputs[k]].Levels[v.firstLevel():] {
				longer = append(longer, name+separator+level)
			}
		}
		names, separator = longer, "*"
	}
	return names
}

// firstAdded returns the first feature that a formula gives.
func (e *Encoding) firstAdded() (first int) {
	for i := range e.Fields {
		first += e.Fields[i].Len()
	}
	return first
}

// visitFormulas calls put with the stored features of one row. It asks for each input's cell: a number, the position of
// a level, or NaN.
func visitFormulas(formulas []compiled, first int, cell func(input int) float64, put func(feature int, value float64)) error {
	for _, c := range formulas {
		if err := c.visit(first, cell, put); err != nil {
			return err
		}
		first += c.Len()
	}
	return nil
}

func (c compiled) visit(first int, cell func(input int) float64, put func(feature int, value float64)) error {
	feature, isReference := 0, false
	for k, v := range c.Variables {
		given := cell(c.inputs[k])
		if math.IsNaN(given) {
			for j := range c.Len() {
				put(first+j, given)
			}
			return nil
		}
		if v.Levels > 0 {
			level := int(given) - v.firstLevel()
			feature, isReference = feature*v.width()+level, isReference || level < 0
		}
	}
	value := c.root.Value(func(k int) float64 {
		if c.Variables[k].Levels > 0 {
			return 1
		}
		return cell(c.inputs[k])
	})
	if !finite(value) {
		return fmt.Errorf("the formula %s is not a finite number where %s", quote(c.Formula), c.describe(cell))
	}
	if !isReference {
		put(first+feature, value)
	}
	return nil
}

// describe gives a row's numbers.
func (c compiled) describe(cell func(input int) float64) string {
	var parts []string
	for k, v := range c.Variables {
		if v.Levels == 0 {
			parts = append(parts, fmt.Sprintf("%q is %v", v.Column, cell(c.inputs[k])))
		}
	}
	return lists.Join(parts)
}

// levelCell returns what a formula takes for a position among the levels.
func levelCell(position int) float64 {
	if position < 0 {
		return math.NaN()
	}
	return float64(position)
}

// add appends the features of a formula, and the operands that only it uses.
func (e *Encoding) add(t *Table, text string, roles map[string]role, o Options) error {
	parsed, err := formula.Parse(text)
	if err != nil {
		return err
	}
	if len(parsed.Variables) == 0 {
		return errors.New("it uses no column")
	}
	a := Added{Formula: strings.TrimSpace(text)}
	for _, name := range parsed.Variables {
		f, err := e.operand(t, name, roles)
		if err != nil {
			return err
		}
		a.Variables = append(a.Variables, Variable{Column: f.Name, Levels: len(f.Levels)})
	}
	if e.hasProduct(a.factors()) {
		return errors.New("it is a feature already")
	}
	for k, v := range a.Variables {
		// The features of all the levels add up to the product of the other factors, which the model may have.
		others := slices.DeleteFunc(a.factors(), func(factor string) bool { return factor == v.Column })
		a.Variables[k].Reference = v.Levels > 0 && o.Unpenalised && (len(others) == 0 && !o.NoIntercept || e.hasProduct(others))
	}
	e.Added = append(e.Added, a)
	_, err = a.compile(e.Inputs())
	return err
}

// operand returns the field of a column in a formula. It adds one to the Operands if there is none yet.
func (e *Encoding) operand(t *Table, name string, roles map[string]role) (Field, error) {
	c, err := t.named(name)
	if err != nil {
		return Field{}, err
	}
	if roles[c.Name()] == reserved {
		return Field{}, errReserved(c)
	}
	inputs := e.Inputs()
	if at := slices.IndexFunc(inputs, func(f Field) bool { return f.Name == c.Name() }); at >= 0 {
		return inputs[at], nil
	}
	d, levels, err := decide(t.context(), c, chosen, true)
	if err != nil {
		return Field{}, err
	}
	if d.Kind == Words {
		return Field{}, fmt.Errorf("column %q is free text, so it has no one value", c.Name())
	}
	f := e.learnField(c, d, levels)
	e.Operands = append(e.Operands, f)
	return f, nil
}

// factors returns those of the formula's product, in order, with a column under its own name.
func (a *Added) factors() []string {
	parsed, _ := formula.Parse(a.Formula) // it was read before
	factors := lists.Map(parsed.Root.Factors(), func(n *formula.Node) string {
		if n.Op == formula.Variable {
			return a.Variables[n.Variable].Column
		}
		return strings.Join(strings.Fields(n.Text), "")
	})
	slices.Sort(factors)
	return factors
}

// hasProduct reports whether a field or a formula has just these factors.
func (e *Encoding) hasProduct(factors []string) bool {
	return slices.ContainsFunc(e.Fields, func(f Field) bool { return slices.Equal(factors, []string{f.Name}) }) ||
		slices.ContainsFunc(e.Added, func(a Added) bool { return slices.Equal(factors, a.factors()) })
}

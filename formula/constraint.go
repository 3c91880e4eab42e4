package formula

import (
	"slices"
	"strings"

	"github.com/nadir/nadir/optimize"
)

// Constraint reads two formulas joined by "=", "<=" or ">=", as a condition on f's variables. It adds
// any new ones to f.Variables, so call it before [Formula.Problem]. A mistake in the text is an [*Error].
func (f *Formula) Constraint(text string) (optimize.Constraint, error) {
	p := newParser(text)
	left, relation, right := p.sum(), p.relation(), p.sum()
	if strings.ContainsAny(p.next.text, "<=>≤≥") && p.next.kind == symbol {
		p.fail(p.next, "a constraint makes one comparison; write this as two")
	}
	p.finish()
	if len(p.variables) == 0 {
		p.fail(token{}, "the constraint has no variables")
	}
	if p.err != nil {
		return optimize.Constraint{}, p.err
	}
	excess := Formula{Root: &Node{Op: "-", Args: []*Node{left, right}, Text: text}, Variables: p.variables}
	c := relation(excess.Problem(), 0)
	c.Name = strings.TrimSpace(text)
	for _, name := range p.variables {
		if !slices.Contains(f.Variables, name) {
			f.Variables = append(f.Variables, name)
		}
		c.Of = append(c.Of, slices.Index(f.Variables, name))
	}
	return c, nil
}

func (p *parser) relation() func(optimize.Problem, float64) optimize.Constraint {
	switch sign := p.next; {
	case p.accept("="):
		p.accept("=")
		return optimize.Equal
	case p.accept("≤") || sign.text == "<" && p.accept("<") && p.accept("="):
		return optimize.AtMost
	case p.accept("≥") || sign.text == ">" && p.accept(">") && p.accept("="):
		return optimize.AtLeast
	case sign.text == "<" || sign.text == ">":
		p.fail(sign, "write %s=, since a minimum may lie where the two sides are equal", sign.text)
	case sign.kind == end:
		p.fail(sign, `a constraint needs "=", "<=" or ">=", as in x + y <= 2`)
	default:
		p.finish()
	}
	return nil
}

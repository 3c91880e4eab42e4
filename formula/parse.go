package formula

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A parser descends through this grammar:
//
//	sum     = product {("+" | "-") product}
//	product = signed {("*" | "/") signed}
//	signed  = ("+" | "-") signed | atom [("^" | "**") signed]
//	atom    = number | name | name "(" sum {"," sum} ")" | "(" sum ")"
//
// After a mistake it sees only the end of the text, so every rule returns.
type parser struct {
	text      string
	next      token
	consumed  int // where the last token ended
	depth     int
	variables []string
	index     map[string]int
	err       error
}

func newParser(text string) *parser {
	p := &parser{text: text, index: map[string]int{}}
	if len(text) > maxLength {
		p.fail(token{offset: maxLength}, "a formula may have at most %d bytes", maxLength)
	} else {
		p.next = scan(text, 0)
	}
	return p
}

func (p *parser) sum() *Node { return p.chain(p.product, "+", "-") }

func (p *parser) product() *Node { return p.chain(p.signed, "*", "/") }

// chain reads operands joined by either of two operators, which bind to the left.
func (p *parser) chain(operand func() *Node, either, or string) *Node {
	start := p.next.offset
	left := operand()
	for op := p.next.text; p.accept(either) || p.accept(or); op = p.next.text {
		left = p.node(start, op, left, operand())
	}
	return left
}

func (p *parser) signed() *Node {
	if p.depth > maxDepth {
		return p.fail(p.next, "a formula may nest at most %d deep", maxDepth)
	}
	p.depth++
	defer func() { p.depth-- }()

	start := p.next.offset
	if p.accept("+") {
		return p.signed()
	}
	if p.accept("-") {
		return p.node(start, Negate, p.signed())
	}
	base := p.atom()
	if p.accept("^") || p.accept("**") {
		return p.node(start, "^", base, p.signed())
	}
	return base
}

func (p *parser) atom() *Node {
	t := p.take()
	switch {
	case t.kind == number:
		value, err := strconv.ParseFloat(t.text, 64)
		if err != nil {
			return p.fail(t, "this number is too large")
		}
		return &Node{Op: Number, Number: value, Text: t.text}
	case t.kind == word && p.next.text == "(":
		return p.call(t)
	case t.text == "pi":
		return &Node{Op: Number, Number: math.Pi, Text: t.text}
	case t.kind == word || t.kind == quoted:
		return p.variable(t)
	case t.text == "(":
		inner := p.sum()
		p.close(t)
		return inner
	case t.kind == end:
		return p.fail(t, "a number or a name is missing at the end")
	case t.text == "`":
		return p.fail(t, "this backquote needs a name and another backquote after it")
	default:
		return p.fail(t, "a number or a name should be here, not %q", t.text)
	}
}

func (p *parser) variable(t token) *Node {
	name := strings.Trim(t.text, "`")
	if _, known := p.index[name]; !known {
		p.index[name] = len(p.variables)
		p.variables = append(p.variables, name)
	}
	return &Node{Op: Variable, Variable: p.index[name], Text: t.text}
}

func (p *parser) call(name token) *Node {
	op := cmp.Or(synonyms[name.text], name.text)
	want := 1
	if ofTwo[op] != nil {
		want = 2
	} else if ofOne[op] == nil {
		return p.fail(name, "%q is not a function; multiply with *, or use one of %s",
			name.text, strings.Join(Functions(), ", "))
	}
	bracket := p.take()
	args := []*Node{p.sum()}
	for p.accept(",") {
		args = append(args, p.sum())
	}
	p.close(bracket)
	if len(args) != want {
		return p.fail(name, "%s takes %s, not %d", name.text, [...]string{1: "one argument", 2: "two arguments"}[want], len(args))
	}
	return p.node(name.offset, op, args...)
}

func (p *parser) close(bracket token) {
	if p.next.kind == end {
		p.fail(bracket, "this bracket is never closed")
	} else if !p.accept(")") {
		p.finish()
	}
}

// finish fails unless the text is at its end.
func (p *parser) finish() {
	switch t := p.next; {
	case t.kind == end:
	case t.text == ")":
		p.fail(t, "this bracket was never opened")
	case t.kind != symbol || t.text == "(":
		p.fail(t, "an operator such as * is missing before %q", t.text)
	default:
		p.fail(t, "%q does not belong here", t.text)
	}
}

func (p *parser) take() token {
	t := p.next
	if t.kind != end {
		p.consumed = t.offset + len(t.text)
		p.next = scan(p.text, p.consumed)
	}
	return t
}

func (p *parser) accept(symbol string) bool {
	if p.next.text != symbol {
		return false
	}
	p.take()
	return true
}

// node makes a node of what has been read since start.
func (p *parser) node(start int, op string, args ...*Node) *Node {
	return &Node{Op: op, Args: args, Text: p.text[start:p.consumed]}
}

func (p *parser) fail(at token, format string, args ...any) *Node {
	if p.err == nil {
		p.err = &Error{Text: p.text, Offset: at.offset, Reason: fmt.Sprintf(format, args...)}
	}
	p.next, p.consumed = token{kind: end}, len(p.text)
	return nil
}

type kind int

const (
	end kind = iota
	number
	word
	quoted
	symbol // any other character, or **
)

type token struct {
	kind   kind
	text   string
	offset int
}

var patterns = [...]*regexp.Regexp{
	number: regexp.MustCompile(`^(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?`),
	word:   regexp.MustCompile(`^[\pL_][\pL\pM\p{Nd}_.]*`),
	quoted: regexp.MustCompile("^`[^`]+`"),
	symbol: regexp.MustCompile(`^\*\*`),
}

// scan returns the first token of text at or after offset.
func scan(text string, offset int) token {
	rest := strings.TrimLeftFunc(text[offset:], unicode.IsSpace)
	offset = len(text) - len(rest)
	if rest == "" {
		return token{end, "", offset}
	}
	for kind := number; kind <= symbol; kind++ {
		if match := patterns[kind].FindString(rest); match != "" {
			return token{kind, match, offset}
		}
	}
	_, size := utf8.DecodeRuneInString(rest)
	return token{symbol, rest[:size], offset}
}

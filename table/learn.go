package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table/internal/store"
)

// Options says which columns become features, and how. A column is given by its
// name or by its number from 1.
type Options struct {
	Features    []string // use only these and the Categorical and Text ones, in this order
	Drop        []string
	Categorical []string // take these for categories, however they look
	Text        []string // read these as words, however they look
	Reserved    []string // never features: the target first, then weights, offset and so on
	// FindText reads free text as words, where it would be left out or, if it is among the Features, be a category.
	FindText bool
	// Add has formulas, whose features come last. They may use any column that is not reserved.
	Add []string
	// Unpenalised keeps the features independent of an intercept: the first level
	// is the reference, and missing cells get no indicator.
	Unpenalised bool
	// Reference names, for some categories, the level to put first.
	Reference map[string]string
	// NoIntercept lets the first category keep every level, since together they act as an intercept.
	NoIntercept bool
	// Weights are those of the rows, for [Field.Shares]. If nil, the rows count alike.
	Weights []float64
}

// A Kind is what a column was taken for.
type Kind string

// The first three kinds become features, an operand gives them through a formula, and the rest are left out.
const (
	Number     Kind = "number"
	Category   Kind = "category"
	Words      Kind = "words"
	Operand    Kind = "operand"
	Identifier Kind = "identifier" // or a row number
	FreeText   Kind = "free text"
	Empty      Kind = "empty"
	Dropped    Kind = "dropped" // named in Drop, or not named in Features
)

// A Decision reports what Learn made of a column.
type Decision struct {
	Column  string `json:"column"`
	Kind    Kind   `json:"kind"`
	Levels  int    `json:"levels"`  // distinct cells of a text column, missing ones aside; 0 for words
	Missing int    `json:"missing"` // cells
}

// manyLevels is the most levels for which a penalised category keeps [Field.Shares]. With more, a new level
// is like the rare ones, whose effects the penalty holds near zero. Shares would only cost
// time, since a cell that gets them stores a value for every level.
const manyLevels = 100

// Learn decides how the columns of t become features. It returns a decision for
// every column that is not reserved, or none if t has numbered features.
func Learn(t *Table, o Options) (*Encoding, []Decision, error) {
	if t.total(t.Rows()) == 0 {
		return nil, nil, fmt.Errorf("%s has no rows to learn from", t.title())
	}
	if o.Weights != nil && len(o.Weights) != t.Rows() {
		return nil, nil, fmt.Errorf("there are %d weights for %d rows", len(o.Weights), t.Rows())
	}
	if t.contents.Matrix != nil {
		e, err := learnNumbered(t, o)
		return e, nil, err
	}
	roles, columns, err := assignRoles(t, o)
	if err != nil {
		return nil, nil, err
	}
	e := newEncoding(t, roles, o.Reserved)
	var decisions []Decision
	for _, c := range columns {
		d, levels, err := decide(t.context(), c, roles[c.Name()], o.FindText)
		if err := cmp.Or(t.context().Err(), err); err != nil {
			return nil, nil, err
		}
		d.Kind = e.addField(t.context(), c, d, levels, o)
		decisions = append(decisions, d)
	}
	for _, text := range o.Add {
		if err := e.add(t, text, roles, o); err != nil {
			return nil, nil, option.Errorf("%s %s: %w", option.Add, quote(text), err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(o.Reference)) {
		if err := e.putFirst(t, name, o.Reference[name]); err != nil {
			return nil, nil, option.Errorf("%s: %w", option.Reference, err)
		}
	}
	for _, f := range e.Operands {
		decisions[slices.IndexFunc(decisions, func(d Decision) bool { return d.Column == f.Name })].Kind = Operand
	}
	if err := t.context().Err(); err != nil {
		return nil, nil, err
	}
	return e, decisions, nil
}

// putFirst moves one of a category's levels to the front.
func (e *Encoding) putFirst(t *Table, column, level string) error {
	c, err := t.Find(column)
	if err != nil {
		return err
	}
	inputs := e.Inputs() // which share their levels with the encoding
	at := slices.IndexFunc(inputs, func(f Field) bool { return f.Name == c.Name() && f.Levels != nil })
	if at < 0 {
		return option.Errorf("%s is not a category of the model; name it in %s", c.Name(), option.Categorical)
	}
	f := inputs[at]
	k := Texts(f.Name, []string{level}).ClassIndices(f.Levels)[0]
	if k < 0 {
		return fmt.Errorf("%s has no level %s; it has %s", f.Name, quote(level), lists.Brief(f.Levels))
	}
	for ; k > 0; k-- {
		if f.Levels[k], f.Levels[k-1] = f.Levels[k-1], f.Levels[k]; f.Shares != nil {
			f.Shares[k], f.Shares[k-1] = f.Shares[k-1], f.Shares[k]
		}
	}
	return nil
}

func learnNumbered(t *Table, o Options) (*Encoding, error) {
	switch {
	case len(o.Features)+len(o.Drop)+len(o.Categorical) > 0:
		return nil, option.Errorf("%s, %s and %s choose among named columns, but %s has numbered features",
			option.Features, option.Drop, option.Categorical, t.title())
	case len(o.Text)+len(o.Add) > 0:
		return nil, option.Errorf("%s and %s take named columns, but %s has numbered features", option.Words, option.Add, t.title())
	case len(o.Reference) > 0:
		return nil, option.Errorf("%s takes named columns, but %s has numbered features", option.Reference, t.title())
	default:
		return &Encoding{Numbered: numbering(t)}, nil
	}
}

// addField appends a column's field, if it gives features, and returns what the column turned out to be.
func (e *Encoding) addField(ctx context.Context, c Column, d Decision, levels []level, o Options) Kind {
	switch d.Kind {
	case Number, Category:
		f := e.learnField(c, d, levels)
		f.Indicator = !o.Unpenalised && d.Missing > 0
		if d.Kind == Category {
			intercept := !o.NoIntercept || slices.ContainsFunc(e.Fields, func(f Field) bool { return f.Levels != nil })
			if f.Reference = o.Unpenalised && intercept; len(levels) <= manyLevels || o.Unpenalised || !intercept {
				f.Shares = c.shares(f.Levels, levels, o.Weights)
			}
		}
		e.Fields = append(e.Fields, f)
	case Words:
		v := learnVocabulary(ctx, c)
		if v == nil {
			e.leftOut = append(e.leftOut, c.remark(UnusedWords, "left out, since no word is in two rows."))
			return FreeText
		}
		e.Fields = append(e.Fields, Field{Name: d.Column, Vocabulary: v})
	default:
		e.leftOut = append(e.leftOut, c.describeOddUnit(levels, "left out")...)
	}
	return d.Kind
}

// learnField says how to read a column of numbers or levels.
func (e *Encoding) learnField(c Column, d Decision, levels []level) Field {
	f := Field{Name: d.Column}
	if d.Kind == Category {
		f.Levels = ordered(levels)
		return f
	}
	f.setReading(c.reading())
	f.Binary = c.isBinary()
	e.DecimalComma = e.DecimalComma || c.cells.Notation == store.Comma
	return f
}

// A role is what the options say about a column.
type role int

const (
	undecided role = iota
	chosen
	categorical
	textual
	dropped
	reserved
)

// assignRoles returns the role of each column by name, and those not reserved in feature order.
func assignRoles(t *Table, o Options) (map[string]role, []Column, error) {
	roles, listed := map[string]role{}, map[string]bool{}
	var columns []Column
	for _, option := range []struct {
		role  role
		names []string
	}{{reserved, o.Reserved}, {dropped, o.Drop}, {chosen, o.Features}, {categorical, o.Categorical}, {textual, o.Text}} {
		for _, name := range option.names {
			c, err := t.Find(name)
			if err != nil && (option.role != dropped || !errors.Is(err, errFormulas)) {
				return nil, nil, err
			}
			switch before, feature := roles[c.Name()], option.role != reserved && option.role != dropped; {
			case before == reserved && feature:
				return nil, nil, errReserved(c)
			case before == categorical && option.role == textual:
				return nil, nil, fmt.Errorf("column %q cannot be both a category and words", c.Name())
			case before == dropped && feature:
				return nil, nil, fmt.Errorf("column %q cannot be both a feature and dropped", c.Name())
			case before == reserved:
				continue
			case before == undecided && option.role == chosen:
				columns, listed[c.Name()] = append(columns, c), true
			}
			roles[c.Name()] = option.role
		}
	}
	for _, c := range t.Columns() {
		if roles[c.Name()] == undecided && len(o.Features) > 0 {
			roles[c.Name()] = dropped
		}
		if roles[c.Name()] != reserved && !listed[c.Name()] {
			columns = append(columns, c)
		}
	}
	return roles, columns, nil
}

func errReserved(c Column) error {
	return fmt.Errorf("column %q cannot be a feature: it is the target, the weights or the like", c.Name())
}

// decide says what a column is and, if it holds text, what its levels are. Its results are void if ctx ends.
func decide(ctx context.Context, c Column, r role, findText bool) (Decision, []level, error) {
	d := Decision{Column: c.Name(), Missing: c.total(c.countMissing())}
	present := c.total(c.len()) - d.Missing
	switch {
	case r == dropped:
		d.Kind = Dropped
	case c.cells.Type == store.Formulas:
		return d, nil, option.Errorf("%w, or name the column in %s", c.checkFormulas(), option.Drop)
	case present == 0 && r != undecided:
		return d, nil, fmt.Errorf("column %q of %s is empty", c.Name(), c.title())
	case present == 0:
		d.Kind = Empty
	case r == textual:
		d.Kind = Words
	case r == undecided && c.cells.Type == store.RowLabels:
		d.Kind = Identifier
	case r == categorical || c.givenAsLevels() || c.anyWords():
		return decideText(ctx, c, r, findText, d)
	default:
		if d.Kind = c.numbersKind(ctx, r == undecided && c.namedLikeIdentifier()); d.Kind == Category {
			return decideText(ctx, c, categorical, false, d)
		} else if d.Kind == Number {
			_, err := c.scanNumbers()
			return d, nil, cmp.Or(c.agree(c.doubt()), c.agree(err))
		}
	}
	return d, nil, nil
}

func decideText(ctx context.Context, c Column, r role, findText bool, d Decision) (Decision, []level, error) {
	if kept := c.contents.NotMissing; len(kept) > 0 && !c.anyWords() { // the reader took the column for numbers
		c.cells = c.cells.Keeping(kept)
		d.Missing = c.total(c.countMissing())
	}
	spellings, _ := c.spellings(ctx)
	if spellings = c.allSpellings(spellings); findText && r != categorical && c.isProse(spellings) {
		d.Kind = Words
		return d, nil, nil
	}
	levels, _ := mergeSpellings(ctx, spellings)
	d.Kind, d.Levels = Category, len(levels)
	if r == undecided {
		d.Kind = c.textKind(levels)
	}
	if r != categorical && !c.givenAsLevels() && (d.Kind == Category || !c.namedLikeIdentifier()) {
		if err := c.nearlyNumeric(ctx, levels); err != nil {
			return d, nil, option.Errorf("%w, or name the column in %s or %s", err, option.Categorical, option.Drop)
		}
	}
	return d, levels, nil
}

// newEncoding returns an encoding with no fields yet. It keeps how the file was read, and how its
// reserved columns were, for the rows that a model is scored on.
func newEncoding(t *Table, roles map[string]role, reservedNames []string) *Encoding {
	e := &Encoding{Missing: t.contents.Missing, NotMissing: t.contents.NotMissing}
	for _, c := range lists.Filter(t.Columns(), func(c Column) bool { return roles[c.Name()] == reserved }) {
		f := Field{Name: c.Name()}
		if f.setReading(c.reading()); f.Unit != "" {
			e.Reserved = append(e.Reserved, f)
		}
	}
	if t.contents.HeaderlessColumns > 0 {
		e.Headerless = &Headerless{Columns: t.contents.HeaderlessColumns}
		for _, name := range reservedNames {
			if c, err := t.Find(name); err == nil && !slices.Contains(e.Headerless.Reserved, c.Name()) {
				e.Headerless.Reserved = append(e.Headerless.Reserved, c.Name())
			}
		}
	}
	return e
}

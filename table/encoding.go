package table

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/table/internal/store"
)

// An Encoding turns the rows of a table into features. It has Fields and then Added, or else Numbered, or
// none of them if there are no features.
//
// Its JSON is part of the model file. Once it is in use it must not be changed
// or copied, and it is safe for concurrent use.
type Encoding struct {
	Fields   []Field   `json:"fields,omitempty"`
	Added    []Added   `json:"added,omitempty"`
	Numbered *Numbered `json:"numbered,omitempty"`
	// Operands are the columns that only Added uses. They give no features of their own.
	Operands []Field `json:"operands,omitempty"`
	// Missing holds the extra spellings of a missing cell that training was given.
	Missing []string `json:"missing,omitempty"`
	// NotMissing holds the usual spellings of a missing cell that training was told are levels.
	NotMissing []string `json:"not_missing,omitempty"`
	// Reserved says how the target and the like were read, if they had a unit. They give no features.
	Reserved []Field `json:"reserved,omitempty"`
	// DecimalComma says that training had numbers such as 1,5.
	DecimalComma bool `json:"decimal_comma,omitempty"`
	// Headerless is set if the training file had no header.
	Headerless *Headerless `json:"headerless,omitempty"`
	// Version1 is set if the model file has that version. Columns are then read as they were when it was trained.
	Version1 bool `json:"-"`

	leftOut  []Remark // remarks on columns that gave no field
	prepared sync.Once
	inputs   []Field
	indexes  []levelIndex // for each input
	words    []*wordIndex // likewise
	formulas []compiled   // for each of Added
	damage   error        // of a formula that cannot be compiled
	missing  store.Missing
	bindings sync.Map // what [Encoding.bind] found for each type
}

// A Field is a column that gives features: first its value, or an indicator for
// each of its levels, and then the indicator of a missing cell if it has one.
// A column of text has the features of its Vocabulary instead.
type Field struct {
	Name   string   `json:"name"`
	Levels []string `json:"levels,omitempty"` // none for a numeric column
	// Vocabulary is set if the column is read as words.
	Vocabulary *Vocabulary `json:"vocabulary,omitempty"`
	// Reference says that the first level has no feature.
	Reference bool `json:"reference,omitempty"`
	// Indicator says that the last feature is 1 where the cell is missing.
	Indicator bool `json:"missing_indicator,omitempty"`
	// Shares holds each level's share of the training rows, by weight. A cell that has no indicator of its own
	// gets these in place of the levels' indicators, and so their mean effect. If there are no shares, it gets zeros.
	Shares []float64 `json:"shares,omitempty"`
	// Unit is what a numeric column held: "date" for days since 1970, "time" for hours,
	// "%" for percentages as fractions, the sign of a currency, a unit of measure such as "kg", or nothing.
	Unit string `json:"unit,omitempty"`
	// DateOrder is "dmy", "mdy" or "ymd" if training had dates such as 01/02/2024.
	DateOrder string `json:"date_order,omitempty"`
	// FirstYear begins the hundred years that a date's year of two digits is in.
	FirstYear int `json:"first_year,omitempty"`
	// Binary says that a numeric column held only 0 and 1, which false and true then stand for.
	Binary bool `json:"binary,omitempty"`
}

// Headerless describes a training file that had no header, so that another file's columns can be matched by position.
type Headerless struct {
	Columns int `json:"columns"`
	// Reserved names the columns that a file may lack: the target, then any others.
	Reserved []string `json:"reserved,omitempty"`
}

// Numeric reports whether the column holds numbers, and not levels or words.
func (f *Field) Numeric() bool { return len(f.Levels) == 0 && f.Vocabulary == nil }

// Inputs returns every column that the features need: the Fields, and then the Operands.
func (e *Encoding) Inputs() []Field { return append(slices.Clip(e.Fields), e.Operands...) }

// firstLevel returns the position of the first level that has a feature.
func (f *Field) firstLevel() int {
	if f.Reference {
		return 1
	}
	return 0
}

// Len returns the number of features.
func (f *Field) Len() int {
	if f.Vocabulary != nil {
		return len(f.Vocabulary.IDF)
	}
	n := max(len(f.Levels), 1) - f.firstLevel()
	if f.Indicator {
		n++
	}
	return n
}

// averages reports whether a cell at the given position among the levels gets their shares.
func (f *Field) averages(position int) bool {
	return len(f.Shares) > 0 && (position == unknownLabel || position == missingLabel && !f.Indicator)
}

// visitLevel calls put with the stored features of a cell at the given position among the levels.
func (f *Field) visitLevel(first, position int, put func(feature int, value float64)) {
	switch {
	case position >= f.firstLevel():
		put(first+position-f.firstLevel(), 1)
	case position == missingLabel && f.Indicator:
		put(first+f.Len()-1, 1)
	case f.averages(position):
		for k, share := range f.Shares[f.firstLevel():] {
			put(first+k, share)
		}
	}
}

// Len returns the number of features.
func (e *Encoding) Len() int {
	if e.Numbered != nil {
		return e.Numbered.Count
	}
	n := e.firstAdded()
	for i := range e.Added {
		n += e.Added[i].Len()
	}
	return n
}

// Names returns the name of each feature: "age", "sex=male", "age=(missing)", or a number. A word is as in
// "review=good", a piece as in "review~_goo", and a formula as in "log(age)" or "age*sex=male".
func (e *Encoding) Names() []string {
	names := make([]string, 0, e.Len())
	if e.Numbered != nil {
		for j := range e.Numbered.Count {
			names = append(names, strconv.Itoa(e.Numbered.number(j)))
		}
	}
	for _, f := range e.Fields {
		if f.Numeric() {
			names = append(names, f.Name)
		}
		if f.Vocabulary != nil {
			names = append(names, f.Vocabulary.names(f.Name)...)
		}
		for _, level := range f.Levels[f.firstLevel():] {
			names = append(names, f.Name+"="+level)
		}
		if f.Indicator {
			names = append(names, f.Name+"=(missing)")
		}
	}
	e.prepare()
	for _, c := range e.formulas {
		names = append(names, c.names(e.inputs)...)
	}
	return names
}

// Numeric reports for each feature whether it is an amount rather than an indicator or a word.
func (e *Encoding) Numeric() []bool {
	numeric := slices.Repeat([]bool{e.Numbered != nil}, e.Len())
	first := 0
	for _, f := range e.Fields {
		if f.Numeric() {
			numeric[first] = true
		}
		first += f.Len()
	}
	for _, a := range e.Added {
		for range a.Len() {
			numeric[first] = a.hasNumbers()
			first++
		}
	}
	return numeric
}

// Validate checks an encoding that came from a file. It cannot know whether the count
// of numbered features is true: compare Len with the model's coefficients before
// calling Names or Numeric, which allocate by it.
func (e *Encoding) Validate() error {
	switch {
	case e == nil:
		return errors.New("there is no encoding")
	case e.Numbered != nil && len(e.Fields)+len(e.Added)+len(e.Operands) > 0:
		return errors.New("an encoding cannot have both fields and numbered features")
	case e.Headerless != nil && e.Headerless.Columns < max(1, len(e.Fields)):
		return fmt.Errorf("%d columns cannot hold %d fields", e.Headerless.Columns, len(e.Fields))
	case e.Numbered != nil:
		return e.Numbered.validate()
	}
	names, inputs := map[string]bool{}, e.Inputs()
	for _, f := range inputs {
		switch {
		case f.Name == "" || names[f.Name]:
			return fmt.Errorf("the field name %s is blank or repeated", quote(f.Name))
		case f.Reference && f.Numeric():
			return fmt.Errorf("field %s has a reference level but no levels", quote(f.Name))
		case f.FirstYear < 0 || f.FirstYear > 9900:
			return fmt.Errorf("field %s has a century that begins in the year %d", quote(f.Name), f.FirstYear)
		case f.Shares != nil && (len(f.Shares) != len(f.Levels) || slices.ContainsFunc(f.Shares, notAShare)):
			return fmt.Errorf("field %s does not have a share from 0 to 1 for each level", quote(f.Name))
		case len(newLevelIndex(f.Levels).byText) < len(f.Levels):
			return fmt.Errorf("field %s has a repeated level", quote(f.Name))
		case f.Vocabulary != nil && (f.Levels != nil || f.Reference || f.Indicator):
			return fmt.Errorf("field %s has both words and indicators", quote(f.Name))
		case f.Vocabulary != nil:
			if err := f.Vocabulary.validate(); err != nil {
				return fmt.Errorf("field %s: %w", quote(f.Name), err)
			}
		}
		names[f.Name] = true
	}
	_, err := e.compile(inputs)
	return err
}

func (e *Encoding) compile(inputs []Field) (formulas []compiled, err error) {
	for i := range e.Added {
		c, err := e.Added[i].compile(inputs)
		if err != nil {
			return nil, fmt.Errorf("the formula %s: %w", quote(e.Added[i].Formula), err)
		}
		formulas = append(formulas, c)
	}
	return formulas, nil
}

// WithoutWords returns an encoding that lacks the fields that are read as words, and the features of e that it keeps.
func (e *Encoding) WithoutWords() (without *Encoding, kept []int) {
	without = &Encoding{
		Added: e.Added, Numbered: e.Numbered, Operands: e.Operands, Missing: e.Missing, NotMissing: e.NotMissing,
		Reserved: e.Reserved, DecimalComma: e.DecimalComma, Headerless: e.Headerless, Version1: e.Version1, leftOut: e.leftOut,
	}
	kept, end := lists.UpTo(e.Len()), 0
	for _, f := range e.Fields {
		if f.Vocabulary != nil {
			kept = slices.Delete(kept, end, end+f.Len())
		} else {
			without.Fields, end = append(without.Fields, f), end+f.Len()
		}
	}
	return without, kept
}

func notAShare(v float64) bool { return !(v >= 0 && v <= 1) }

// prepare builds the lookup tables, once.
func (e *Encoding) prepare() {
	e.prepared.Do(func() {
		e.missing, e.inputs = store.NewMissing(e.Missing), e.Inputs()
		e.formulas, e.damage = e.compile(e.inputs)
		e.indexes, e.words = make([]levelIndex, len(e.inputs)), make([]*wordIndex, len(e.inputs))
		for i, f := range e.inputs {
			if f.Vocabulary != nil {
				e.words[i] = newWordIndex(f.Vocabulary)
			}
			if len(f.Levels) == 0 {
				continue
			}
			if e.indexes[i] = newLevelIndex(f.Levels); e.Version1 {
				e.indexes[i].byBoolean = nil
			}
		}
	})
}

// asInTraining reads the cells of a numeric field with what training knew, as package read does given the encoding.
func (e *Encoding) asInTraining(f *Field, cells *store.Cells) *store.Cells {
	readAlike := cells.Interpreted && cells.Doubt == nil && cells.Reading == f.reading() && len(e.Missing) == 0
	switch {
	case cells.IsText && !readAlike:
		return e.read(f, cells.Name, lists.Map(lists.UpTo(len(cells.Values)), cells.Text)...)
	case f.Unit != "" && cells.Doubt == nil && cells.Spellings.Len() > 0 && (cells.Unit == "" || cells.FirstYear != f.FirstYear):
		// The file was read without the encoding, and its own cells showed another century, or no unit.
		order := cells.Order
		cells = cells.Uninterpreted().Without(e.missing)
		cells.Interpret(store.Hints{Order: order, Trained: new(f.reading())})
		return cells
	default:
		return f.withBooleans(cells.Keeping(nil).Without(e.missing))
	}
}

// read takes texts for the cells of a numeric field.
func (e *Encoding) read(f *Field, name string, texts ...string) *store.Cells {
	cells := &store.Cells{Name: name, IsText: true}
	if e.DecimalComma && !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, ",") }) {
		cells.Notation = store.Strict
	}
	for _, text := range texts {
		cells.Add(text)
	}
	cells = cells.Without(e.missing)
	cells.Interpret(store.Hints{Trained: new(f.reading())})
	return f.withBooleans(cells.Keeping(nil))
}

func (f *Field) reading() store.Reading {
	return store.Reading{Unit: store.Unit(f.Unit), Order: store.DateOrder(f.DateOrder), FirstYear: f.FirstYear}
}

func (f *Field) setReading(r store.Reading) {
	f.Unit, f.DateOrder, f.FirstYear = string(r.Unit), string(r.Order), r.FirstYear
}

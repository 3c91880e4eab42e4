package table

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nadir/nadir/table/internal/store"
)

// Record calls visit with the features of one row, in order, as Apply would store
// them in a sparse matrix. A cell is a string, a number, a bool, a [time.Time], a pointer
// to one of these, or nil or the zero time if it is missing. Numbered features have their numbers for keys.
func (e *Encoding) Record(cells map[string]any, visit func(feature int, value float64)) error {
	if e.Numbered != nil {
		return e.Numbered.record(cells, visit)
	}
	if e.prepare(); e.damage != nil {
		return e.damage
	}
	first := 0
	var operands []float64 // for each input, if there are formulas
	for i := range e.inputs {
		f := &e.inputs[i]
		c, err := e.cellOf(i, cells)
		if err != nil {
			return err
		}
		position := missingLabel
		if len(f.Levels) > 0 {
			position = c.positionIn(e.indexes[i])
			c.value = levelCell(position)
		}
		if len(e.formulas) > 0 {
			operands = append(operands, c.value)
		}
		switch {
		case i >= len(e.Fields):
			continue
		case f.Numeric():
			f.visitNumber(first, c.value, visit)
		case f.Vocabulary == nil:
			f.visitLevel(first, position, visit)
		case !c.missing():
			e.words[i].visit(first, e.words[i].find(c.spelling(), nil), visit)
		}
		first += f.Len()
	}
	return visitFormulas(e.formulas, first, func(input int) float64 { return operands[input] }, visit)
}

// cellOf returns an input's cell in a record, as training would have read it.
func (e *Encoding) cellOf(input int, cells map[string]any) (cell, error) {
	f := &e.inputs[input]
	given, ok := cells[f.Name]
	if !ok {
		return cell{}, fmt.Errorf("the record has no column %q; give nil for a missing cell", f.Name)
	}
	c, err := newCell(f.Name, given)
	if err != nil || e.isMissing(input, c) {
		return cell{value: math.NaN()}, err
	}
	if !f.Numeric() {
		return c, nil
	}
	if c.isString && (!finite(c.value) || f.Unit != "" || e.DecimalComma) {
		c = e.interpret(f, c.text)
	}
	if !finite(c.value) && !c.missing() {
		return c, fmt.Errorf("column %q has %s, but the model takes %s, which must be finite",
			f.Name, quote(c.spelling()), describeUnit(f.Unit))
	}
	return c, nil
}

func (e *Encoding) isMissing(field int, c cell) bool {
	usual := store.IsMissing(c.text) &&
		(e.inputs[field].Numeric() || !slices.Contains(e.indexes[field].kept, c.text) && !slices.Contains(e.NotMissing, c.text))
	return e.missing.HasValue(c.value) || c.text != "" && (usual || e.missing.Lists(c.text))
}

// interpret reads a date, an amount or a boolean as in training. It stays a word if that fails.
func (e *Encoding) interpret(f *Field, text string) cell {
	cells := e.read(f, f.Name, text)
	if zero := cells.Values[0] == 0 && f.Unit == string(store.Percent); !zero && !cells.Unit.Agrees(store.Unit(f.Unit)) {
		return cell{text: text, value: math.NaN()}
	}
	return cell{text: cells.Text(0), value: cells.Values[0]}
}

func (n *Numbered) record(cells map[string]any, visit func(feature int, value float64)) error {
	type entry struct {
		feature int
		value   float64
	}
	entries := make([]entry, 0, len(cells))
	for name, given := range cells {
		number, err := strconv.Atoi(name)
		if err != nil || name != strconv.Itoa(number) {
			return fmt.Errorf("the model takes numbered features, but the record has %s", quote(name))
		}
		c, err := newCell(name, given)
		if err != nil {
			return err
		}
		if !finite(c.value) {
			return fmt.Errorf("feature %s is not a finite number", name)
		}
		if feature, ok := n.feature(number); ok {
			entries = append(entries, entry{feature, c.value})
		}
	}
	if !n.LIBSVM && (len(entries) != n.Count || len(cells) != n.Count) {
		return fmt.Errorf("the record must have exactly the features 1 to %d", n.Count)
	}
	// A map has no order, and a sum must not depend on that.
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.feature, b.feature) })
	for _, e := range entries {
		visit(e.feature, e.value)
	}
	return nil
}

// A cell is a value in a record.
type cell struct {
	text     string  // empty for a float
	value    float64 // NaN for a word
	isBool   bool
	isString bool // it is to be read as a cell of a file, which a [json.Number] is not
}

func newCell(name string, given any) (cell, error) {
	c := cell{value: math.NaN()}
	switch v := reflect.Indirect(reflect.ValueOf(given)); {
	case !v.IsValid():
	case v.CanFloat():
		c.value = v.Float()
	case v.CanInt():
		c.text, c.value = strconv.FormatInt(v.Int(), 10), float64(v.Int())
	case v.CanUint():
		c.text, c.value = strconv.FormatUint(v.Uint(), 10), float64(v.Uint())
	case v.Kind() == reflect.Bool:
		c = cell{text: strconv.FormatBool(v.Bool()), isBool: true}
		if v.Bool() {
			c.value = 1
		}
	case v.Kind() == reflect.String:
		c.text, c.isString = strings.TrimSpace(v.String()), v.Type() != reflect.TypeFor[json.Number]()
		if value, ok := store.Parse(c.text); ok {
			c.value = value
		}
	case v.Type() == reflect.TypeFor[time.Time]():
		if t := v.Interface().(time.Time); !t.IsZero() {
			c.text, c.isString = t.Format(time.RFC3339Nano), true
		}
	default:
		return c, fmt.Errorf("column %q has a %T, which is not a string, a number, a bool or a time", name, given)
	}
	return c, nil
}

func (c cell) missing() bool { return c.text == "" && math.IsNaN(c.value) }

func (c cell) spelling() string {
	if c.text == "" {
		return store.Format(c.value)
	}
	return c.text
}

func (c cell) positionIn(index levelIndex) int {
	if c.missing() {
		return missingLabel
	}
	if c.isBool {
		// A bool has no spelling of its own, so it takes the one that the training file had.
		upper := strings.ToUpper(c.text)
		for _, text := range []string{upper, upper[:1] + c.text[1:], upper[:1]} {
			if k, ok := index.byText[text]; ok {
				return k
			}
		}
	}
	return index.find(level{Text: c.spelling(), Value: c.value})
}

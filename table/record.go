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
// to one of these, or nil if it is missing. Numbered features have their numbers for keys.
func (e *Encoding) Record(cells map[string]any, visit func(feature int, value float64)) error {
	if e.Numbered != nil {
		return e.Numbered.record(cells, visit)
	}
	e.prepare()
	first := 0
	for i := range e.Fields {
		f := &e.Fields[i]
		given, ok := cells[f.Name]
		if !ok {
			return fmt.Errorf("the record has no column %q; give nil for a missing cell", f.Name)
		}
		c, err := newCell(f.Name, given, e.missing)
		if err != nil {
			return err
		}
		if f.numeric() {
			if c.isString && (!finite(c.value) || f.Unit != "" || e.DecimalComma) {
				c.value = e.interpret(f, c.text)
			}
			if !finite(c.value) && !c.missing() {
				return fmt.Errorf("column %q has %s, but the model takes %s, which must be finite",
					f.Name, quote(c.spelling()), describeUnit(f.Unit))
			}
			f.visitNumber(first, c.value, visit)
		} else {
			f.visitLevel(first, c.positionIn(e.indexes[i]), visit)
		}
		first += f.width()
	}
	return nil
}

// interpret reads a date, price or percentage as in training. It returns NaN if it cannot.
func (e *Encoding) interpret(f *Field, text string) float64 {
	cells := e.read(f, text)
	if zero := cells.Values[0] == 0 && f.Unit == string(store.Percent); !zero && !cells.Unit.Agrees(store.Unit(f.Unit)) {
		return math.NaN()
	}
	return cells.Values[0]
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
		c, err := newCell(name, given, store.Missing{})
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
	text     string  // empty for a number that was not given as text
	value    float64 // NaN for a word
	isBool   bool
	isString bool // it is to be read as a cell of a file, which a [json.Number] is not
}

func newCell(name string, given any, missing store.Missing) (cell, error) {
	c := cell{value: math.NaN()}
	switch v := reflect.Indirect(reflect.ValueOf(given)); {
	case !v.IsValid():
	case v.CanFloat():
		c.value = v.Float()
	case v.CanInt():
		c.value = float64(v.Int())
	case v.CanUint():
		c.value = float64(v.Uint())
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
		c.text, c.isString = v.Interface().(time.Time).Format(time.RFC3339Nano), true
	default:
		return c, fmt.Errorf("column %q has a %T, which is not a string, a number, a bool or a time", name, given)
	}
	if missing.HasValue(c.value) || c.text != "" && missing.HasText(c.text) {
		return cell{value: math.NaN()}, nil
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
	return index.find(c.spelling(), c.value)
}

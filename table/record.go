package table

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/nadir/nadir/table/internal/store"
)

// Record calls visit with the features of one row, in order, as Apply would store them in a sparse matrix.
// Numbered features have their numbers for keys.
//
// A cell is a string, a number, a bool, a [time.Time] or a [time.Duration], or else a pointer or an [database/sql.Null]
// that holds one. It may also be bytes, or have the method Value of a [database/sql/driver.Valuer], or MarshalText.
// It is missing if it is nil, NULL, NaN, blank or the zero time.
func (e *Encoding) Record(cells map[string]any, visit func(feature int, value float64)) error {
	if e.Numbered != nil {
		return e.Numbered.record(cells, visit)
	}
	return e.encode(visit, func(input int) (reflect.Value, error) {
		given, ok := cells[e.inputs[input].Name]
		if !ok {
			return reflect.Value{}, fmt.Errorf("the record has no column %q; give nil for a missing cell", e.inputs[input].Name)
		}
		return reflect.ValueOf(given), nil
	})
}

// Struct is [Encoding.Record] for a struct or a pointer to one, whose fields are columns as in [FromStructs].
func (e *Encoding) Struct(row any, visit func(feature int, value float64)) error {
	v := reflect.Indirect(reflect.ValueOf(row))
	if !v.IsValid() {
		return errors.New("the row is nil")
	}
	members, err := e.bind(reflect.TypeOf(row))
	if err != nil {
		return err
	}
	return e.encode(visit, func(input int) (reflect.Value, error) { return members[input].in(v), nil })
}

// A rowRoom is the memory that encoding one row needs.
type rowRoom struct {
	operands []float64 // for each input
	words    wordRoom
	entries  []entry
}

type entry struct {
	feature int
	value   float64
}

var rowRooms = sync.Pool{New: func() any { return &rowRoom{} }}

// encode visits the features of the row that has the given cell for each input.
func (e *Encoding) encode(visit func(feature int, value float64), given func(input int) (reflect.Value, error)) error {
	if e.prepare(); e.damage != nil {
		return e.damage
	}
	room := rowRooms.Get().(*rowRoom)
	defer rowRooms.Put(room)
	room.operands = room.operands[:0]
	first := 0
	for i := range e.inputs {
		v, err := given(i)
		if err != nil {
			return err
		}
		f, position := &e.inputs[i], missingLabel
		c, err := newCell(v)
		if e.isMissing(i, &c) {
			c = noCell
		} else if f.Numeric() {
			c.value, err = e.number(f, &c)
		}
		if err != nil {
			return fmt.Errorf("column %q %w", f.Name, err)
		}
		if len(f.Levels) > 0 {
			position = c.position(&e.indexes[i])
			c.value = levelCell(position)
		}
		switch room.operands = append(room.operands, c.value); {
		case i >= len(e.Fields):
			continue
		case f.Numeric():
			f.visitNumber(first, c.value, visit)
		case f.Vocabulary == nil:
			f.visitLevel(first, position, visit)
		default:
			e.words[i].visit(first, e.words[i].find(c.spelling(), &room.words), visit)
		}
		first += f.Len()
	}
	return visitFormulas(e.formulas, first, func(input int) float64 { return room.operands[input] }, visit)
}

func (e *Encoding) isMissing(input int, c *cell) bool {
	switch {
	case c.kind == missingCell || e.missing.HasValue(c.value):
		return true
	case c.kind == timeCell && len(e.Missing) > 0:
		var room [40]byte
		return e.missing.Lists(string(c.spell(room[:0])))
	case !c.hasText():
		return false
	case e.missing.Lists(c.text):
		return true
	default:
		return store.IsMissing(c.text) &&
			(e.inputs[input].Numeric() || !slices.Contains(e.indexes[input].kept, c.text) && !slices.Contains(e.NotMissing, c.text))
	}
}

// number returns the value of a cell of a numeric field, as training would have read it.
func (e *Encoding) number(f *Field, c *cell) (value float64, err error) {
	const lastDay = 3e6 // in the year 10000. A larger number, such as a Unix time, is not in days.
	ok, unit := false, store.Unit(f.Unit)
	switch {
	case c.kind == durationCell:
		value, ok = store.Hours(time.Duration(c.bits)), unit == store.Time
	case c.kind == timeCell && unit == store.Date:
		value, ok = store.Days(c.time)
	case c.kind == stringCell && unit == store.Date:
		value, ok = store.ParseISO(c.text)
	case unit == store.Date:
		value, ok = c.value, math.Abs(c.value) < lastDay
	case c.kind != stringCell || unit == "" && !e.DecimalComma:
		value, ok = c.value, finite(c.value)
	}
	if !ok && (c.kind == stringCell || c.kind == timeCell) {
		value, ok = e.interpret(f, c.spelling())
	}
	if !ok {
		return 0, fmt.Errorf("has %s, but the model takes %s", quote(c.spelling()), describeUnit(f.Unit))
	}
	return value, nil
}

// interpret reads a date, an amount or a boolean as the one cell of a column. It may turn out to be missing.
func (e *Encoding) interpret(f *Field, text string) (value float64, ok bool) {
	cells := e.read(f, f.Name, text)
	if zero := cells.Values[0] == 0 && f.Unit == string(store.Percent); !zero && !cells.Unit.Agrees(store.Unit(f.Unit)) {
		return math.NaN(), false
	}
	return cells.Values[0], finite(cells.Values[0]) || cells.Missing(0)
}

func (n *Numbered) record(cells map[string]any, visit func(feature int, value float64)) error {
	room := rowRooms.Get().(*rowRoom)
	defer rowRooms.Put(room)
	room.entries = room.entries[:0]
	for name, given := range cells {
		var digits [20]byte
		number, err := strconv.Atoi(name)
		if err != nil || name != string(strconv.AppendInt(digits[:0], int64(number), 10)) {
			return fmt.Errorf("the model takes numbered features, but the record has %s", quote(name))
		}
		c, err := newCell(reflect.ValueOf(given))
		if err != nil {
			return fmt.Errorf("column %q %w", name, err)
		}
		if !finite(c.value) {
			return fmt.Errorf("feature %s is not a finite number", name)
		}
		if feature, ok := n.feature(number); ok {
			room.entries = append(room.entries, entry{feature, c.value})
		}
	}
	if !n.LIBSVM && (len(room.entries) != n.Count || len(cells) != n.Count) {
		return fmt.Errorf("the record must have exactly the features 1 to %d", n.Count)
	}
	// A map has no order, and a sum must not depend on that.
	slices.SortFunc(room.entries, func(a, b entry) int { return cmp.Compare(a.feature, b.feature) })
	for _, e := range room.entries {
		visit(e.feature, e.value)
	}
	return nil
}

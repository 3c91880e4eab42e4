package table

import (
	"database/sql/driver"
	"encoding"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/table/internal/store"
)

// A cell is a Go value, from a record, a struct or a database. It is spelled only on demand, since that takes memory.
type cell struct {
	kind  cellKind
	value float64 // NaN for a word or a time
	text  string
	bits  uint64 // of a whole number or a duration
	time  time.Time
}

type cellKind uint8

const (
	missingCell cellKind = iota
	floatCell
	intCell
	uintCell
	durationCell
	timeCell
	// The rest have their text.
	boolCell
	numeralCell // a [json.Number] or a decimal, whose notation is not that of any file
	stringCell
)

var noCell = cell{value: math.NaN()}

var (
	timeType      = reflect.TypeFor[time.Time]()
	valuerType    = reflect.TypeFor[driver.Valuer]()
	marshalerType = reflect.TypeFor[encoding.TextMarshaler]()
)

// newCell's error follows the name of a column.
func newCell(v reflect.Value) (cell, error) {
	for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	switch kind := v.Kind(); {
	case kind == reflect.Invalid, v.CanFloat() && math.IsNaN(v.Float()):
		return noCell, nil
	case kind == reflect.Float64:
		return cell{kind: floatCell, value: v.Float()}, nil
	case kind == reflect.Float32:
		return cell{kind: floatCell, value: store.Widen(float32(v.Float()))}, nil
	case v.Type() == reflect.TypeFor[time.Duration]():
		return cell{kind: durationCell, value: float64(v.Int()), bits: uint64(v.Int())}, nil
	case v.CanInt():
		return cell{kind: intCell, value: float64(v.Int()), bits: uint64(v.Int())}, nil
	case v.CanUint():
		return cell{kind: uintCell, value: float64(v.Uint()), bits: v.Uint()}, nil
	case kind == reflect.Bool:
		return cell{kind: boolCell, value: float64(kernel.Bit(v.Bool())), text: strconv.FormatBool(v.Bool())}, nil
	case v.Type() == reflect.TypeFor[json.Number]():
		return textCell(numeralCell, v.String()), nil
	case kind == reflect.String:
		return textCell(stringCell, v.String()), nil
	default:
		return compositeCell(v)
	}
}

func compositeCell(v reflect.Value) (cell, error) {
	switch t := v.Type(); {
	case t == timeType:
		if when, _ := reflect.TypeAssert[time.Time](v); !when.IsZero() {
			return cell{kind: timeCell, value: math.NaN(), time: when}, nil
		}
		return noCell, nil
	case isNullable(t) && v.Field(1).Bool():
		return newCell(v.Field(0))
	case isNullable(t):
		return noCell, nil
	case t.Kind() == reflect.Struct && t.NumField() == 1 && t.Field(0).Anonymous && isNullable(t.Field(0).Type):
		return newCell(v.Field(0))
	case t.ConvertibleTo(timeType):
		return newCell(v.Convert(timeType))
	case spellsItself(t):
		return askCell(v)
	case isBytes(t):
		return textCell(stringCell, store.SpellBytes(v.Bytes())), nil
	default:
		return noCell, fmt.Errorf("has a %s, which is not a string, a number, a bool or a time", t)
	}
}

// askCell takes a value such as a decimal or a UUID as it would be sent to a database, or else as its text.
func askCell(v reflect.Value) (cell, error) {
	pointer := reflect.New(v.Type())
	pointer.Elem().Set(v)
	var plain any
	var err error
	switch given := pointer.Interface().(type) {
	case driver.Valuer:
		plain, err = given.Value()
	case encoding.TextMarshaler:
		plain, err = given.MarshalText()
	}
	switch {
	case err != nil:
		return noCell, fmt.Errorf("has a %s that gives no value: %w", v.Type(), err)
	case reflect.TypeOf(plain) == v.Type():
		return noCell, fmt.Errorf("has a %s that gives only itself", v.Type())
	}
	c, err := newCell(reflect.ValueOf(plain))
	if c.kind == stringCell && finite(c.value) { // a decimal is a number even if it is whole
		c.kind = numeralCell
	}
	return c, err
}

// isCell reports whether [newCell] takes a type that is no pointer.
func isCell(t reflect.Type) bool {
	zero := reflect.Zero(t)
	return zero.CanFloat() || zero.CanInt() || zero.CanUint() || t.Kind() == reflect.Bool || t.Kind() == reflect.String ||
		t.Kind() == reflect.Interface || t.ConvertibleTo(timeType) || isNullable(t) || spellsItself(t) || isBytes(t)
}

// isNullable knows sql.NullString and its like by their shape, since their method Value allocates.
func isNullable(t reflect.Type) bool {
	if t.Kind() != reflect.Struct || t.NumField() != 2 {
		return false
	}
	held, valid := t.Field(0), t.Field(1)
	return valid.Name == "Valid" && valid.Type.Kind() == reflect.Bool &&
		held.IsExported() && isCell(held.Type) && t.Implements(valuerType)
}

func spellsItself(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(valuerType) || reflect.PointerTo(t).Implements(marshalerType)
}

func isBytes(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
}

func textCell(kind cellKind, text string) cell {
	if text = strings.TrimSpace(text); text == "" {
		return noCell
	}
	value, ok := store.Parse(text)
	if !ok {
		value = math.NaN()
	}
	return cell{kind: kind, value: value, text: text}
}

func (c *cell) hasText() bool { return c.kind >= boolCell }

// spell appends the cell as a file would have it.
func (c *cell) spell(text []byte) []byte {
	switch c.kind {
	case floatCell:
		return store.AppendNumber(text, c.value)
	case intCell:
		return strconv.AppendInt(text, int64(c.bits), 10)
	case uintCell:
		return strconv.AppendUint(text, c.bits, 10)
	case durationCell:
		return append(text, store.SpellDuration(int64(c.bits), time.Nanosecond)...)
	case timeCell:
		return c.time.AppendFormat(text, time.RFC3339Nano)
	default:
		return append(text, c.text...)
	}
}

func (c *cell) spelling() string {
	if c.hasText() {
		return c.text
	}
	return string(c.spell(nil))
}

// addTo appends the cell to a column, in which a string has the given type.
func (c *cell) addTo(cells *store.Cells, stringType store.Type) {
	declared := store.Numbers
	switch c.kind {
	case floatCell:
		cells.AddNumber(c.value)
	case intCell:
		cells.AddInteger(int64(c.bits))
	case uintCell:
		cells.AddUnsigned(c.bits)
	case numeralCell:
		cells.Add(c.text)
	case stringCell:
		cells.Add(c.text)
		declared = stringType
	default:
		cells.Add(c.spelling())
		declared = store.Undeclared
	}
	cells.Type = max(cells.Type, declared)
}

// position returns the cell's among some levels.
func (c *cell) position(index *levelIndex) int {
	switch c.kind {
	case missingCell:
		return missingLabel
	case floatCell, intCell, uintCell:
		var room [32]byte
		return index.findNumber(c.spell(room[:0]), c.value)
	case boolCell:
		// A bool has no spelling of its own, so it takes the one that the training file had.
		for _, text := range [2][3]string{{"FALSE", "False", "F"}, {"TRUE", "True", "T"}}[int(c.value)] {
			if k, ok := index.byText[text]; ok {
				return k
			}
		}
		fallthrough
	default:
		return index.find(level{Text: c.spelling(), Value: c.value})
	}
}

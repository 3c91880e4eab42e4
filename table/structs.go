package table

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/table/internal/store"
)

// FromStructs returns a table with a row for each struct, or pointer to one. It copies the cells.
//
// Each exported field is a column. Its name is that of its tag, as in `nadir:"body_mass"`, or else of its json tag,
// or else its own. The name "-" leaves it out. The fields of an embedded struct count as the outer one's,
// and those of any other have names such as "Address.Town". [Encoding.Record] lists the types that a cell may have.
//
// Strings are levels or words, even if they are digits, unless they hold dates or amounts.
func FromStructs[T any](rows []T) (*Table, error) {
	members, err := membersOf(reflect.TypeFor[T]())
	if err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(members, func(m member) bool { return !isCell(m.holds) }); at >= 0 {
		return nil, fmt.Errorf("column %q has a %s, which is not a string, a number, a bool or a time; "+
			"leave it out with the tag `nadir:\"-\"`", members[at].name, members[at].holds)
	}
	columns := lists.Map(members, func(m member) *store.Cells { return typedCells(m.name, len(rows)) })
	all := reflect.ValueOf(rows)
	for i := range rows {
		row := reflect.Indirect(all.Index(i))
		if !row.IsValid() {
			return nil, fmt.Errorf("row %d is nil", i+1)
		}
		for j := range members {
			c, err := newCell(members[j].in(row))
			if err != nil {
				return nil, fmt.Errorf("row %d: column %q %w", i+1, members[j].name, err)
			}
			c.addTo(columns[j], store.Strings)
		}
	}
	return fromTyped(columns, len(rows))
}

// typedCells starts a column whose source has nulls of its own.
func typedCells(name string, room int) *store.Cells {
	return &store.Cells{Name: name, Declared: store.Declared{HasNulls: true}, Values: make([]float64, 0, room)}
}

func fromTyped(columns []*store.Cells, rows int) (*Table, error) {
	for _, cells := range columns {
		cells.Finish(rows)
		cells.Interpret(store.Hints{})
	}
	return New(lists.Map(columns, standalone)...)
}

// A member is a field of a struct, or of a struct within it, that is a column.
type member struct {
	name  string
	path  []int
	holds reflect.Type // behind any pointers
}

// in returns the member of a struct, which is invalid if a nil pointer is in the way.
func (m *member) in(v reflect.Value) reflect.Value {
	for _, i := range m.path {
		for v.Kind() == reflect.Pointer {
			v = v.Elem()
		}
		if !v.IsValid() {
			break
		}
		v = v.Field(i)
	}
	return v
}

// membersOf lists those of a struct or a pointer to one. As in Go, a field hides any of its name that lie deeper.
func membersOf(t reflect.Type) ([]member, error) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("a row must be a struct or a pointer to one, and %s is neither", t)
	}
	all, depths := member{holds: t}.within("", nil), map[string]int{}
	for _, m := range all {
		if depth, seen := depths[m.name]; !seen || len(m.path) < depth {
			depths[m.name] = len(m.path)
		}
	}
	members := lists.Filter(all, func(m member) bool { return len(m.path) == depths[m.name] })
	for _, m := range members {
		if depths[m.name] == 0 {
			return nil, fmt.Errorf("two fields of %s are named %q; give one a tag such as `nadir:\"other\"`", t, m.name)
		}
		depths[m.name] = 0
	}
	if len(members) == 0 {
		return nil, fmt.Errorf("%s has no exported fields", t)
	}
	return members, nil
}

// within lists the members of one that holds a struct, which lies within the outer ones.
func (m member) within(prefix string, outer []reflect.Type) (members []member) {
	outer = append(outer, m.holds)
	for i := range m.holds.NumField() {
		field := m.holds.Field(i)
		name, tagged := columnName(field)
		inner := member{name: prefix + name, path: append(slices.Clip(m.path), i), holds: field.Type}
		for inner.holds.Kind() == reflect.Pointer {
			inner.holds = inner.holds.Elem()
		}
		opens := inner.holds.Kind() == reflect.Struct && !isCell(inner.holds) && !slices.Contains(outer, inner.holds)
		switch {
		case name == "-", !field.IsExported() && (!field.Anonymous || !opens):
		case !opens:
			members = append(members, inner)
		case field.Anonymous && !tagged:
			members = append(members, inner.within(prefix, outer)...)
		default:
			members = append(members, inner.within(inner.name+".", outer)...)
		}
	}
	return members
}

func columnName(field reflect.StructField) (name string, tagged bool) {
	if name = field.Tag.Get("nadir"); name == "" {
		name, _, _ = strings.Cut(field.Tag.Get("json"), ",")
	}
	if name == "" {
		return field.Name, false
	}
	return name, true
}

// bind returns the member of a struct for each input, which it finds by the rules for a table's columns.
func (e *Encoding) bind(t reflect.Type) ([]member, error) {
	if bound, ok := e.bindings.Load(t); ok {
		return bound.([]member), nil
	}
	members, err := membersOf(t)
	if err != nil {
		return nil, err
	}
	columns := lists.Map(members, func(m member) *store.Cells { return &store.Cells{Name: m.name} })
	sources, err := e.sources(newTable(&store.Contents{Source: t.String(), Columns: columns}))
	if err != nil {
		return nil, err
	}
	bound := lists.Map(sources, func(s source) member {
		return members[slices.IndexFunc(members, func(m member) bool { return m.name == s.cells.Name() })]
	})
	e.bindings.Store(t, bound)
	return bound, nil
}

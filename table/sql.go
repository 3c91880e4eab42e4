package table

import (
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/nadir/nadir/table/internal/store"
)

// FromSQL returns the result of a query as a table, and closes the rows. To interrupt it, cancel the query's context.
//
// NULL is missing. A column of a character type holds levels or words, even if they are digits, unless they are dates
// or amounts. Text of any other type is read as in a file, since many drivers give their numbers as text.
func FromSQL(rows *sql.Rows) (*Table, error) {
	if rows == nil {
		return nil, errors.New("there are no rows to read")
	}
	defer rows.Close() //nolint:errcheck // Err reports it
	types, err := rows.ColumnTypes()
	if err != nil {
		return nil, err
	} else if len(types) == 0 {
		return nil, errors.New("the query gives no columns")
	}
	columns, stringTypes := make([]*store.Cells, len(types)), make([]store.Type, len(types))
	values, pointers := make([]any, len(types)), make([]any, len(types))
	for j, t := range types {
		columns[j], stringTypes[j], pointers[j] = typedCells(t.Name(), 0), stringType(t.DatabaseTypeName()), &values[j]
		if t.Name() == "" {
			columns[j].Name = store.PositionName(j)
		}
	}
	n := 0
	for ; rows.Next(); n++ {
		if err := rows.Scan(pointers...); err != nil {
			return nil, err
		}
		for j, value := range values {
			c, err := newCell(reflect.ValueOf(value))
			if err != nil {
				return nil, fmt.Errorf("row %d: column %q %w", n+1, columns[j].Name, err)
			}
			c.addTo(columns[j], stringTypes[j])
		}
	}
	if err := rows.Err(); err != nil {
		return nil, err
	}
	return fromTyped(columns, n)
}

// stringType says what the strings of a column are, given the database's name for its type.
func stringType(name string) store.Type {
	switch name = strings.ToUpper(name); {
	case strings.Contains(name, "ENUM"):
		return store.Categories
	case strings.Contains(name, "CHAR"), strings.Contains(name, "TEXT"), strings.Contains(name, "STRING"):
		return store.Strings
	default:
		return store.Undeclared
	}
}

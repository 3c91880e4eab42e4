package table

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table/internal/store"
)

// TimeColumn returns the name of the column that puts the rows in time order: the one
// given, or else the only one that holds dates, but for the target. It is "" if none does.
func (t *Table) TimeColumn(given, target string) (string, error) {
	if given != "" {
		column, err := t.Find(given)
		if err != nil {
			return "", err
		}
		return column.Name(), nil
	}
	var names []string
	for _, cells := range t.contents.Columns {
		if cells.Unit == store.Date && cells.Name != target {
			names = append(names, cells.Name)
		}
	}
	if len(names) > 1 {
		return "", option.Errorf("%s has dates in several columns: %s; say which gives the order, as in %s time:%s",
			t.title(), strings.Join(names, ", "), option.Scheme, names[0])
	}
	return append(names, "")[0], nil
}

// Times returns the dates or numbers of a column that has one in every row.
func (t *Table) Times(name string) ([]float64, error) {
	column, err := t.Find(name)
	if err != nil {
		return nil, err
	}
	times, err := column.Floats()
	if row := slices.IndexFunc(times, math.IsNaN); row >= 0 {
		return nil, fmt.Errorf("%s, column %s: the time is missing, so the row has no place in the order", t.Where(row), name)
	}
	return times, err
}

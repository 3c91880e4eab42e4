package nadir

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/table"
)

// name returns the names of some features.
func (m *Model) name(features []int) []string {
	if len(features) == 0 {
		return nil
	}
	all, names := m.Features(), make([]string, len(features))
	for i, j := range features {
		if names[i] = all[j]; m.encoding.Numbered != nil {
			names[i] = "feature " + all[j]
		}
	}
	return names
}

// listSome keeps a list short enough for a message.
func listSome(items []string) string {
	const most = 6
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

// locate restates an error about a row or cell of t's features in the table's own terms.
func (m *Model) locate(t *table.Table, err error) error {
	if cell, ok := errors.AsType[*linear.CellError](err); ok {
		return fmt.Errorf("%s, column %s: %s", t.Where(cell.Row), m.Features()[cell.Col], cell.Cause())
	}
	if row, ok := errors.AsType[*linear.RowError](err); ok {
		if column := map[string]string{"target": m.target, "weight": cmp.Or(m.weights, m.counts), "offset": m.offset}[row.Of]; column != "" {
			return fmt.Errorf("%s, column %s: %s", t.Where(row.Row), column, row.Cause)
		}
		return fmt.Errorf("%s: %s", t.Where(row.Row), row.Cause)
	}
	return err
}

// listEnds shortens a long list in the middle, since a target is as a rule first or last.
func listEnds(names []string) string {
	const each = 20
	if n := len(names); n > 2*each+1 {
		names = slices.Concat(names[:each], []string{fmt.Sprintf("(%d more)", n-2*each)}, names[n-each:])
	}
	return strings.Join(names, ", ")
}

package read

import (
	"slices"
	"strings"

	"github.com/nadir/nadir/table/internal/store"
)

// hasRowNames reports whether the first row is a header that leaves a column of row names
// unnamed, as R's write.table does. The other rows have the given width.
func (h headerJudge) hasRowNames(rows []row, width int, delimiter rune) bool {
	if !isOneShort(rows, width) || whySplit(rows[1].cells) != "" && !rows[1].quoted {
		return false
	}
	header, body := rows[0], ofWidth(rows[1:], width)
	// R quotes both kinds of name by default. Without that, one cell is more likely a title,
	// and among whole numbers a comma too many may be a decimal mark.
	quoted := header.quoted && body[0].quoted
	if !quoted && (width == 2 || delimiter == ',' && !slices.ContainsFunc(body, hasPoint)) {
		return false
	}
	seen := map[string]bool{}
	for _, r := range body {
		name := r.cells[0]
		if value, ok := store.ParseAny(name); name == "" || seen[name] || ok && !whole(value) && !quoted {
			return false
		}
		seen[name] = true
	}
	if quoted && h.Header == DetectHeader && (h.Like == nil || h.Like.Headerless == nil) {
		return true // also if the names are numbers
	}
	isHeader, _ := h.isHeader(slices.Insert(body, 0, withBlankCorner(header)))
	return isHeader
}

// isOneShort reports whether the first row has a cell fewer than those after it, which do not just end in a separator.
func isOneShort(rows []row, width int) bool {
	return len(rows) > 1 && len(rows[0].cells) == width-1 && len(rows[1].cells) == width &&
		slices.ContainsFunc(rows, func(r row) bool { return len(r.cells) == width && r.cells[width-1] != "" })
}

func withBlankCorner(header row) row {
	header.cells = append([]string{""}, header.cells...)
	return header
}

func hasPoint(r row) bool {
	return slices.ContainsFunc(r.cells, func(cell string) bool { return strings.Contains(cell, ".") && store.IsNumber(cell) })
}

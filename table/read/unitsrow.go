package read

import (
	"slices"
	"strconv"
	"strings"

	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table/internal/store"
)

// startsWithUnits reports whether the first of the rows below a header is a second header, as of units.
// Such a row has no value of its own: only blanks, and words that do not occur again, some of them above numbers.
func (h headerJudge) startsWithUnits(header []string, rows []row) (bool, error) {
	if len(rows) < 2 || slices.ContainsFunc(rows[0].cells, isValue) || repeats(header, rows[0].cells) {
		return false, nil
	}
	var units []string
	var inTheWay, couldBeLevel bool // some word is in a column that must hold numbers, or in a model's category
	for j, cell := range rows[0].cells {
		if h.missing.HasText(cell) {
			continue
		}
		levels, used := h.trainedLevels(header[j])
		couldBeLevel = couldBeLevel || levels != nil
		switch p := h.profile(rows[1:], j); {
		case p.words[cell] || slices.Contains(levels, cell):
			return false, nil
		case p.cells > 0 && len(p.numbers)+p.measures == p.cells:
			units, inTheWay = append(units, cell), inTheWay || used && levels == nil
		}
	}
	switch {
	case units == nil || couldBeLevel && !inTheWay:
		return false, nil
	case len(slices.Compact(units)) > 1 || strings.ContainsAny(units[0], "([%°"):
		return true, nil
	case !inTheWay, len(units) < 2 && filled(rows[0].cells) > 1: // a code or a stray word, in a row of text
		return false, nil
	}
	return false, atLine(rows[0].line, "this row has only %q where the rows below have numbers; "+
		"if it is a second header, of units, remove it, and if that means missing, give it to %s", units[0], option.Missing)
}

// trainedLevels returns the levels that the model has for a column. In training, any column may be used.
func (h headerJudge) trainedLevels(column string) (levels []string, used bool) {
	key := store.NameKey(column)
	for _, f := range h.fields() {
		if store.NameKey(f.Name) == key {
			return f.Levels, true
		}
	}
	return nil, h.Like == nil
}

// isValue reports whether a cell is a number or the like, or stands for one as inf, <0.1 and #DIV/0! do.
func isValue(cell string) bool {
	if store.IsMissing(cell) {
		return false
	}
	_, err := strconv.ParseFloat(strings.TrimLeft(cell, "<>≤≥= "), 64)
	return err == nil || store.IsNumber(cell) || isMeasure(cell) || len(cell) > 1 && cell[0] == '#'
}

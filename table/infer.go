package table

import (
	"context"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/words"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table/internal/store"
)

const (
	amount  = `(\d{1,3}(,\d\d)*([.,'’_\pZ]\d{3})+|\d*)[.,]?\d+([eEdD][-+−]?\d+)?`
	affixes = `(\pZ|[-+−–<>=≤≥~()%'"]|` + store.Currency + `)*`
)

var (
	// formattedNumber matches what a person would call a number: $1,200, 12 %, (3.5), <0.01.
	formattedNumber = store.Pattern(`^` + affixes + amount + affixes + `$`)
	infinity        = store.Pattern(`(?i)^[-+]?(inf|infinity|∞|[\d.]+e\+?\d{3,})$`)
	// code matches V45 and PC 17599, which belong among numbers that are codes too.
	code = store.Pattern(`^\pL.*\d`)
	// band matches 25-29, [0, 10) and 65+, and bound matches <25.
	band  = store.Pattern(`^[[(]?` + affixes + amount + affixes + `((-|–|to|, )` + affixes + amount + affixes + `]?|\+)$`)
	bound = store.Pattern(`^[<>≤≥]`)
	// identifierName matches a name that says that its column identifies or counts rows.
	identifierName = store.Pattern(`(?i:(^|[^\pL])(id|uuid|guid|identifier)$|^id[^\pL]` +
		`|^(#|index|idx|no\.?|nr\.?|unnamed: \d+)$|^(row|record|line|serial|case|obs)[ ._]?(names?|num|number|no|nr|id|index)?$)` +
		`|\p{Ll}I[Dd]$|^[PU]ID$`)
)

// Numeric reports whether the column holds amounts rather than text. The error
// names a cell that leaves this in doubt, such as a stray word among numbers.
func (c Column) Numeric() (bool, error) {
	if c.cells.IsText || c.declaredLevels() {
		return false, nil
	}
	if !c.anyWords() {
		return c.numbersKind(context.Background(), false) == Number, nil
	}
	levels, _ := c.levels(context.Background())
	return false, c.nearlyNumeric(context.Background(), levels)
}

// nearlyNumeric returns an error that names the first word, if a column is numeric apart from some words.
func (c Column) nearlyNumeric(ctx context.Context, levels []level) error {
	if err := c.agree(c.doubt()); err != nil {
		return err
	}
	if word, doubtful := strayWord(ctx, levels); doubtful && word.firstRow >= 0 {
		return c.agree(c.notANumber(word.firstRow))
	}
	return c.agree(nil)
}

// strayWord returns the first word among the levels, and whether the others look like amounts. It gives up if ctx ends.
func strayWord(ctx context.Context, levels []level) (first level, doubtful bool) {
	var cells, amounts, distinctAmounts, codes, bands, bounds int
	for i := 0; i < len(levels) && !interrupted(ctx, i); i++ {
		l := levels[i]
		cells += l.Count
		word := math.IsNaN(l.Value)
		if word && (first.Count == 0 || l.order < first.order) {
			first = l
		}
		switch {
		case isPadded(l.Text):
			codes += l.Count
		case word && band().MatchString(l.Text):
			bands += l.Count
		case !word || formattedNumber().MatchString(l.Text) || infinity().MatchString(l.Text):
			amounts, distinctAmounts = amounts+l.Count, distinctAmounts+1
			if bound().MatchString(l.Text) {
				bounds += l.Count
			}
		case code().MatchString(l.Text):
			codes += l.Count
		}
	}
	const fewAmounts = 10
	if codes += bands; first.Count == 0 || codes > 1 && 10*codes >= cells || allBooleans(levels) ||
		distinctAmounts <= fewAmounts && (bands > 0 || bounds == amounts) {
		return first, false
	}
	// The second test catches measurements that are mostly "not done".
	return first, 2*amounts >= cells || distinctAmounts > fewAmounts && 2*distinctAmounts > len(levels)
}

// whyNotANumber says what is wrong with a cell where a number was wanted, and how to fix it.
func whyNotANumber(text string) option.Text {
	number, unit := store.Measure(store.StripSymbol(text))
	switch {
	case infinity().MatchString(text):
		return option.Sprintf("which is infinite; if it stands for a missing cell, give it to %s", option.Missing)
	case unit != "" && !strings.Contains(number, ","):
		return option.Sprintf("which has a unit that other cells lack; write them alike")
	case store.IsNumber(number):
		return option.Sprintf("where the decimal mark is in doubt; give it to %s", option.Decimal)
	case store.IsDateOrTime(text):
		return option.Sprintf("a date or time that is unlike the other cells; "+
			"if it is their order that is in doubt, give it to %s", option.Dates)
	case formattedNumber().MatchString(text):
		return option.Sprintf("which is not a plain number; write it as one, or give it to %s", option.Missing)
	default:
		return option.Sprintf("which is not a number; if it stands for a missing cell, give it to %s", option.Missing)
	}
}

func (c Column) namedLikeIdentifier() bool {
	return c.cells.Unnamed || identifierName().MatchString(c.Name())
}

// numbersKind decides whether a column of numbers holds amounts, the codes of a category, or identifiers.
// It must be named like an identifier to be one, since a year or a dose may count up from 1 as well.
// Otherwise codes that are mostly distinct stay numbers, because they may be padded amounts.
func (c Column) numbersKind(ctx context.Context, named bool) Kind {
	codes := c.spellsCodes()
	if !named && !codes || c.anywhere(c.cells.Unit != "" && !c.cells.Unit.IsMeasure()) {
		return Number
	}
	values, whole := make([]float64, 0, c.len()), true
	for row := 0; row < c.len() && whole; row++ {
		if v := c.value(row); !c.Missing(row) {
			values, whole = append(values, v), v == math.Trunc(v)
		}
	}
	if c.anywhere(!whole) {
		return Number
	}
	cells, distinct := c.total(len(values)), len(c.distinct(values))
	if !codes && 2*distinct <= cells {
		return Number
	}
	if distinct <= store.FewLevels || 10*distinct <= 9*cells { // with more distinct values, no level can be common
		if levels, _ := c.levels(ctx); c.textKind(levels) == Category {
			return Category
		}
	}
	if named {
		return Identifier
	}
	return Number
}

// hasCommonLevels reports whether a tenth of the cells are in levels that have five cells and a hundredth of all.
// One such level is not enough, since it may be the "unknown" among names or addresses.
func hasCommonLevels(levels []level, cells int) bool {
	common, theirCells := 0, 0
	for _, l := range levels {
		if l.Count >= 5 && 100*l.Count >= cells {
			common, theirCells = common+1, theirCells+l.Count
		}
	}
	return common > 1 && 10*theirCells >= cells
}

// textKind tells categories from text that a model cannot learn from. The share of
// cells that occur once estimates how often a new row will bring an unseen level.
func (c Column) textKind(levels []level) Kind {
	var cells, unique, spaces int
	for _, l := range levels {
		cells += l.Count
		spaces += l.Count * strings.Count(l.Text, " ")
		if l.Count == 1 {
			unique++
		}
	}
	many, common := len(levels) > store.FewLevels, hasCommonLevels(levels, cells)
	switch {
	case c.namedLikeIdentifier() && 2*len(levels) > cells && !common:
		return Identifier
	case 2*unique <= cells:
		return Category
	case spaces >= 4*cells || many && spaces >= 2*cells:
		return FreeText
	case many && !common:
		return Identifier
	default:
		return Category
	}
}

// isProse reports whether a column is free text in any script: it has several words to a cell, and a new row
// will often bring a new text.
func (c Column) isProse(levels []level) bool {
	var cells, unique, gaps int
	for _, l := range levels {
		cells, unique, gaps = cells+l.Count, unique+int(kernel.Bit(l.Count == 1)), gaps+l.Count*countGaps(l.Text)
	}
	many, long := len(levels) > store.FewLevels, gaps >= 4*cells
	switch {
	case c.namedLikeIdentifier() || c.anywhere(c.cells.Doubt != nil): // dates may have spaces too
		return false
	case 2*unique <= cells: // sentences that were each copied a few times are still no categories
		return long && len(levels) > manyLevels && 4*len(levels) >= cells
	default:
		return long || many && gaps >= 2*cells
	}
}

// countGaps counts those between a text's words. In a script without spaces, a word has about two letters.
func countGaps(text string) int {
	spaces, unspaced := 0, 0
	for _, r := range text {
		spaces += int(kernel.Bit(unicode.IsSpace(r)))
		unspaced += int(kernel.Bit(words.Unspaced(r) && unicode.IsLetter(r)))
	}
	return spaces + (unspaced-1)/2
}

// isPadded reports whether text is a whole number with leading zeros, such as 02134.
func isPadded(text string) bool { return len(text) > 1 && text[0] == '0' && store.IsDigits(text) }

// isLong reports whether text is a whole number that a float64 cannot tell from its neighbours.
// Trailing zeros, which a time in nanoseconds may have, do not count.
func isLong(text string, value float64) bool {
	digits := strings.TrimLeft(text, "+-")
	return math.Abs(value) >= 1<<53 && store.IsDigits(digits) && len(strings.Trim(digits, "0")) > 15
}

// spellsCodes reports whether a column of numbers looks like codes: integers that are
// very long or have leading zeros. A stray 05 among 5 and 7 is not enough.
func (c Column) spellsCodes() bool {
	if !c.anywhere(c.cells.Unit == "" && c.cells.Spellings.Len() > 0) {
		return false
	}
	padded, width, long, fractions := 0, math.MaxInt32, false, false
	for row := 0; row < c.len() && !fractions; row++ {
		v := c.value(row)
		if fractions = finite(v) && v != math.Trunc(v); !c.cells.Spelled(c.at(row)) {
			continue
		}
		text := c.Text(row)
		if long = long || isLong(text, v); isPadded(text) {
			padded, width = padded+1, min(width, len(text))
		}
	}
	if c.anywhere(fractions) {
		return false
	}
	least := math.Pow10(slices.Min(fromAll(c.view, width)) - 1)
	unpadded := count(c.len(), func(row int) bool { return c.value(row) < least && !c.cells.Spelled(c.at(row)) })
	return c.anywhere(long) || c.total(padded) > c.total(unpadded)
}

// declaredLevels reports whether the column's file calls it categories, or strings of which none
// is a date or an amount. A string of digits is a code.
func (c Column) declaredLevels() bool {
	if c.cells.Type != store.Strings && c.cells.Type != store.LooseStrings {
		return c.cells.Type == store.Categories
	}
	spellings, _ := c.spellings(context.Background())
	amounts := slices.ContainsFunc(spellings, func(l level) bool {
		return !store.IsDigits(l.Text) && (!math.IsNaN(l.Value) || formattedNumber().MatchString(l.Text))
	})
	if c.anywhere(amounts || c.cells.Doubt != nil) {
		return false
	}
	return c.cells.Type == store.Strings || likeCodes(c.allSpellings(spellings))
}

// likeCodes tells codes from counts that were written as strings: codes recur, and are few or of one length.
func likeCodes(spellings []level) bool {
	const few = 20
	cells, oneLength := 0, true
	for _, l := range spellings {
		cells, oneLength = cells+l.Count, oneLength && len(l.Text) == len(spellings[0].Text)
	}
	return 2*len(spellings) <= cells && (oneLength || len(spellings) <= few)
}

// givenAsLevels reports whether the column came from [Texts] and holds no dates or amounts, or its file declares levels.
func (c Column) givenAsLevels() bool {
	return c.cells.IsText && !c.anywhere(c.cells.Interpreted) || c.declaredLevels()
}

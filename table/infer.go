package table

import (
	"context"
	"math"
	"strings"

	"github.com/nadir/nadir/table/internal/store"
)

const (
	amount    = `(\d{1,3}(,\d\d)*([.,'’_\pZ]\d{3})+|\d*)[.,]?\d+([eEdD][-+−]?\d+)?`
	ornaments = `(\pZ|[-+−–<>=≤≥~()%'"]|` + store.Currency + `)*`
)

var (
	// dressedNumber matches what a person would call a number: $1,200, 12 %, (3.5), <0.01.
	dressedNumber = store.Pattern(`^` + ornaments + amount + ornaments + `$`)
	infinity      = store.Pattern(`(?i)^[-+]?(inf|infinity|∞|[\d.]+e\+?\d{3,})$`)
	// code matches V45 and PC 17599, which belong among numbers that are codes too.
	code = store.Pattern(`^\pL.*\d`)
	// identifierName matches a name that says that its column identifies or counts rows.
	identifierName = store.Pattern(`(?i:(^|[^\pL])(id|uuid|guid|identifier)$|^id[^\pL]` +
		`|^(#|index|idx|no\.?|nr\.?|unnamed: \d+)$|^(row|record|line|serial|case|obs)[ ._]?(names?|num|number|no|nr|id|index)?$)` +
		`|\p{Ll}I[Dd]$|^[PU]ID$`)
)

// Numeric reports whether the column holds amounts rather than text. The error
// names a cell that leaves this in doubt, such as a stray word among numbers.
func (c Column) Numeric() (bool, error) {
	if isText := c.cells.IsText || c.declaredLevels(); isText || !c.anyWords() {
		return !isText, nil
	}
	levels, _ := c.levels(context.Background())
	return false, c.nearlyNumeric(context.Background(), levels)
}

// nearlyNumeric returns the cell in the way, if a column with words should hold amounts.
func (c Column) nearlyNumeric(ctx context.Context, levels []level) error {
	if err := c.agree(c.doubt()); err != nil {
		return err
	}
	if word, doubtful := strayWord(ctx, levels); doubtful && word.firstRow >= 0 {
		return c.agree(c.notANumber(word.firstRow))
	}
	return c.agree(nil)
}

// strayWord returns the first word, if the levels look like amounts for all that.
func strayWord(ctx context.Context, levels []level) (first level, doubtful bool) {
	var cells, amounts, distinctAmounts, codes int
	for i, l := range levels {
		if ended(ctx, i) {
			return first, false
		}
		cells += l.count
		word := math.IsNaN(l.value)
		if word && (first.count == 0 || l.order < first.order) {
			first = l
		}
		switch {
		case !word || dressedNumber().MatchString(l.text) || infinity().MatchString(l.text):
			amounts += l.count
			distinctAmounts++
		case code().MatchString(l.text):
			codes += l.count
		}
	}
	if first.count == 0 || codes > 1 && 10*codes >= cells {
		return first, false
	}
	// The second test catches measurements that are mostly "not done".
	return first, 2*amounts >= cells || distinctAmounts > 10 && 2*distinctAmounts > len(levels)
}

// whyNotANumber describes a cell where a number was wanted, with the way out.
func whyNotANumber(text string) string {
	_, point := store.Point.Parse(store.Undress(text))
	_, comma := store.Comma.Parse(store.Undress(text))
	switch {
	case infinity().MatchString(text):
		return quote(text) + ", which is infinite; if it stands for a missing cell, give it to read.Options.Missing"
	case point || comma:
		return quote(text) + ", where the decimal mark is in doubt; give it to read.Options.Decimal"
	case store.IsDateOrTime(text):
		return quote(text) + ", a date or time that is unlike the other cells; if it is their order that is in doubt, give it to read.Options.Dates"
	case dressedNumber().MatchString(text):
		return quote(text) + ", which is not a plain number; write it as one, or give it to read.Options.Missing"
	default:
		return quote(text) + ", which is not a number; if it stands for a missing cell, give it to read.Options.Missing"
	}
}

func (c Column) namedLikeIdentifier() bool {
	return c.cells.Unnamed || identifierName().MatchString(c.Name())
}

// numbersIdentify reports whether a numeric column only tells rows apart. The values
// alone cannot show this: a year or a dose may count up from 1 as well.
func (c Column) numbersIdentify(present int) bool {
	if !c.namedLikeIdentifier() || c.cells.Unit != "" {
		return false
	}
	values, whole := make([]float64, 0, c.len()), true
	for row := 0; row < c.len() && whole; row++ {
		if v := c.value(row); !c.Missing(row) {
			values, whole = append(values, v), v == math.Trunc(v)
		}
	}
	return !c.anywhere(!whole) && 2*len(c.distinct(values)) > present
}

// textKind tells categories from text that a model cannot learn from. The share of
// cells that occur once estimates how often a new row will bring an unseen level.
func (c Column) textKind(levels []level) Kind {
	// Up to this many levels may be real categories in a small table, with a row each.
	const fewLevels = 20
	var cells, unique, spaces int
	for _, l := range levels {
		cells += l.count
		spaces += l.count * strings.Count(l.text, " ")
		if l.count == 1 {
			unique++
		}
	}
	many := len(levels) > fewLevels
	switch {
	case c.namedLikeIdentifier() && 2*len(levels) > cells:
		return Identifier
	case 2*unique <= cells:
		return Category
	case spaces >= 4*cells || many && spaces >= 2*cells:
		return FreeText
	case many:
		return Identifier
	default:
		return Category
	}
}

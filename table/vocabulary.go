package table

import (
	"cmp"
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/internal/words"
)

// A Vocabulary gives a column of text a feature for each of its Words, and then for each of its Pieces.
//
// One that a text has n times has the value (1 + ln n) times its IDF. The text's words are then scaled to length 1,
// and so are its pieces. A text that is missing, or has none of them, gives only zeros.
type Vocabulary struct {
	Words  []string `json:"words"`  // and pairs of words, in order
	Pieces []string `json:"pieces"` // of four characters, in order; a space marks an end of the word
	// IDF has, for each feature, 1 + ln((1 + rows) / (1 + rows that have it)).
	IDF []float64 `json:"idf"`
}

const (
	// mostTokens bounds a vocabulary. A token is a word, a pair or a piece.
	mostTokens = 50_000
	// mostText is about the most bytes that a vocabulary is learned from, since counting holds every pair.
	mostText = 16 << 20
)

// names returns the names of the features of a column.
func (v *Vocabulary) names(column string) []string {
	return slices.Concat(
		lists.Map(v.Words, func(word string) string { return column + "=" + word }),
		lists.Map(v.Pieces, func(piece string) string { return column + "~" + strings.ReplaceAll(piece, " ", "_") }),
	)
}

func (v *Vocabulary) validate() error {
	const mostIDF = 100
	for _, tokens := range [][]string{v.Words, v.Pieces} {
		for k, token := range tokens {
			if token == "" || k > 0 && token <= tokens[k-1] {
				return errors.New("its vocabulary is out of order")
			}
		}
	}
	outOfRange := func(idf float64) bool { return !(idf >= 1 && idf <= mostIDF) }
	if len(v.IDF) == 0 || len(v.IDF) != len(v.Words)+len(v.Pieces) || slices.ContainsFunc(v.IDF, outOfRange) {
		return errors.New("its vocabulary is empty, or lacks a weight from 1 to 100 for some word or piece")
	}
	return nil
}

// learnVocabulary keeps the commonest of the tokens that two rows have. It returns nil if there are none.
func learnVocabulary(ctx context.Context, c Column) *Vocabulary {
	rows := c.sampleText()
	counts := c.countTokens(ctx, rows)
	var kept []tokenCount
	for _, t := range counts {
		if t.Rows >= 2 {
			kept = append(kept, t)
		}
	}
	if len(kept) == 0 {
		return nil
	}
	if len(kept) > mostTokens {
		slices.SortFunc(kept, func(a, b tokenCount) int { return cmp.Or(b.Rows-a.Rows, a.compare(b)) })
		kept = kept[:mostTokens]
	}
	slices.SortFunc(kept, tokenCount.compare)
	v, texts := &Vocabulary{Words: []string{}, Pieces: []string{}}, c.total(len(rows))
	for _, t := range kept {
		if t.Piece {
			v.Pieces = append(v.Pieces, t.Text)
		} else {
			v.Words = append(v.Words, t.Text)
		}
		// Rounded, so that the model file is short and does not depend on the processor's logarithm.
		v.IDF = append(v.IDF, math.Round(1e4*(1+math.Log(float64(1+texts)/float64(1+t.Rows))))/1e4)
	}
	return v
}

// sampleText returns all the rows or, if they hold more than mostText, an even spread that follows no period.
func (c Column) sampleText() []int {
	size := 0
	for row := range c.len() {
		size += len(c.Text(row))
	}
	share, before := mostText/float64(c.total(size)), c.ranks.Share(c.len()).First
	return lists.Filter(lists.UpTo(c.len()), func(row int) bool {
		const goldenRatio = 0x9e3779b97f4a7c15
		return float64(uint64(before+row)*goldenRatio>>32) < share*(1<<32)
	})
}

// countTokens returns the tokens of some rows of every rank, in no order.
func (c Column) countTokens(ctx context.Context, rows []int) []tokenCount {
	const fewestRows = 500 // for a goroutine, whose counts must be merged
	parts := make([]tally, min(runtime.GOMAXPROCS(0), 1+len(rows)/fewestRows))
	kernel.Parallel(ctx, len(parts), func(p int) {
		t := &parts[p]
		for i := p; i < len(rows) && ctx.Err() == nil; i += len(parts) {
			t.addText(c.Text(rows[i]), i+1)
		}
	})
	mine := &parts[0]
	for _, part := range parts[1:] {
		mine.merge(part.counts)
	}
	if c.ranks == nil {
		return mine.counts
	}
	var all tally
	all.merge(slices.Concat(fromAll(c.view, mine.counts)...))
	return all.counts
}

// A tokenCount says how many rows have a token. Its exported fields pass between ranks.
type tokenCount struct {
	Text     string
	Piece    bool
	Rows     int
	lastText int
}

// compare puts tokens in the order of their features.
func (t tokenCount) compare(other tokenCount) int {
	if t.Piece != other.Piece {
		return cmp.Compare(kernel.Bit(t.Piece), kernel.Bit(other.Piece))
	}
	return strings.Compare(t.Text, other.Text)
}

// A tally counts tokens.
type tally struct {
	words.Splitter
	counts []tokenCount
	places [2]map[string]int // of words, and of pieces
}

func (t *tally) of(token []byte, piece bool) *tokenCount {
	places := &t.places[kernel.Bit(piece)]
	at, known := (*places)[string(token)]
	if !known {
		if *places == nil {
			*places = map[string]int{}
		}
		text := string(token)
		at, t.counts = len(t.counts), append(t.counts, tokenCount{Text: text, Piece: piece})
		(*places)[text] = at
	}
	return &t.counts[at]
}

// addText counts each of a text's tokens once. Every text has a number of its own, above 0.
func (t *tally) addText(text string, number int) {
	add := func(count *tokenCount) {
		if count.lastText != number {
			count.Rows, count.lastText = count.Rows+1, number
		}
	}
	t.Split(text, func(word []byte) { add(t.of(word, false)) }, func(piece []byte) { add(t.of(piece, true)) })
}

func (t *tally) merge(counts []tokenCount) {
	for _, count := range counts {
		t.of([]byte(count.Text), count.Piece).Rows += count.Rows
	}
}

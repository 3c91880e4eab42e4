package read

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// A reader that gets a byte at a time never has a whole row at hand, so package csv splits them all.
func TestPlainRowsAreSplitAsAnyOthers(t *testing.T) {
	pieces := []string{"a", "12", "x y", " ", "  ", ",", ",", ",", ",", "\t", "\n", "\n", "\r\n", "é", `"q"`, "\"a\nb\"", "\x1a", "\u00a0"}
	all := func(source io.Reader, delimiter rune) (rows []string) {
		for r := newCSVRows(source, dialect{delimiter, '"'}, 3); ; {
			cells, line, err := r.next()
			if err != nil {
				return append(rows, err.Error())
			}
			rows = append(rows, fmt.Sprintf("%d %q %v", line, cells, r.hadQuotes(cells)))
		}
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var text strings.Builder
		for range 40 {
			text.WriteString(pieces[rng.IntN(len(pieces))])
		}
		for _, delimiter := range ",\t" {
			got := all(strings.NewReader(text.String()), delimiter)
			want := all(iotest.OneByteReader(strings.NewReader(text.String())), delimiter)
			if !slices.Equal(got, want) {
				t.Fatalf("%q is split as\n%q, want\n%q", text.String(), got, want)
			}
		}
	}
}

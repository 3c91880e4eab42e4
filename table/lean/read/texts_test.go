package read

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nadir/nadir/table"
)

func TestTextsAreReadAsAFileIs(t *testing.T) {
	inFile := func(cells string, like *table.Encoding) *table.Table {
		return must(open(t, "x\tn\n"+strings.ReplaceAll(cells, "|", "\t1\n")+"\t1\n", Options{Header: WithHeader, Like: like}))
	}
	inTexts := func(cells string, _ *table.Encoding) *table.Table {
		return must(table.New(table.Texts("x", strings.Split(cells, "|"))))
	}
	type source func(string, *table.Encoding) *table.Table
	features := func(training, later string, first, second source) string {
		e, _, err := table.Learn(first(training, nil), table.Options{Features: []string{"x"}})
		if err != nil {
			return "refused in training"
		}
		e.Missing = []string{"none"}
		x, _, err := e.Apply(second(later, e))
		if err != nil {
			return "refused"
		}
		text := fmt.Sprint(e.Names())
		for row, cell := range strings.Split(later, "|") {
			var applied, recorded []float64
			x.Row(row, func(_ int, v float64) { applied = append(applied, v) })
			err := e.Record(map[string]any{"x": cell}, func(_ int, v float64) { recorded = append(recorded, v) })
			if text += fmt.Sprint(" ", applied[0]); err != nil || fmt.Sprint(recorded[0]) != fmt.Sprint(applied[0]) {
				t.Errorf("%q is %v in a table and %v in a record: %v", cell, applied, recorded, err)
			}
		}
		return text
	}
	for _, c := range []struct{ training, later, want string }{
		{"1970-01-02|1970-01-05|NA", "1970-01-11|none|", "[x x=(missing)] 10 NaN NaN"},
		{"13/01/1970|01/02/1970", "02/01/1970|03/01/1970", "[x] 1 2"},
		{"01/02/1970|03/02/1970", "", "refused in training"},
		{"1970-01-02|1970-01-05", "19700111|19700112", "refused"},
		{"18:30|06:00", "1:15|none", "[x] 1.25 NaN"},
		{"$1,200.50|$3", "$2,000.25|7", "[x] 2000.25 7"},
		{"$1|$3", "€2|€3", "refused"},
		{"$1|$2|$3|free", "", "refused in training"},
		{"12%|50%", "25%|0", "[x] 0.25 0"},
		{"12%|50%", "25|50", "refused"},
		{"1,5|2,25", "3,5|4", "[x] 3.5 4"},
		{"1,5|2,25", "1.500|2.500", "refused"},
	} {
		for _, first := range []source{inFile, inTexts} {
			for _, second := range []source{inFile, inTexts} {
				if got := features(c.training, c.later, first, second); got != c.want {
					t.Errorf("%+v: got %s", c, got)
				}
			}
		}
	}
}

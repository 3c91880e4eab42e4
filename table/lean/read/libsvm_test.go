package read

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/nadir/nadir/table"
)

func TestLIBSVM(t *testing.T) {
	for content, want := range map[string]string{
		"+1 1:0.5 3:2 \n-1 2:1e-3":                    "label[1 -1] ; 1:0.5 3:2 ; 2:0.001",
		"# note\n1 qid:7 2:1\t0:4 # note\r\n\n-1\r\n": "label[1 -1] ; 0:4 2:1 ;",
		"1\n1\n2 2147483647:1 5:2\n":                  "label[1 1 2] ; ; ; 5:2 2147483647:1",
	} {
		reads(t, content, Options{}, want)
	}
}

func TestLIBSVMKeepsOnlySmallGaps(t *testing.T) {
	for content, want := range map[string]string{
		"1 2:1 4:1 5:1": "[1 2 3 4 5]", "1 0:1 2:1": "[0 1 2]", "1 1:1 2000000000:1": "[1 2000000000]", "1 1:1 7:1": "[1 7]",
	} {
		e, _, err := table.Learn(must(open(t, content, Options{})), table.Options{})
		if got := fmt.Sprint(must(e, err).Names()); got != want {
			t.Errorf("%q has features %s, want %s", content, got, want)
		}
	}
}

func TestBrokenLIBSVM(t *testing.T) {
	for row, naming := range map[string]string{
		"1 7:1 2:1 7:2": "index 7 is repeated", "1 2:nan": `"nan"`, "1 2:inf": `"inf"`, "1 2:1e999": "finite",
		"1 2:": "feature 2", "1 2:1,5": `"1,5"`, "1 2": "index:value", "1 -2:1": "index:value",
		"1 2147483648:1": "above", "1,2 3:1": "label", "3:1": "label", "nan 3:1": "label",
	} {
		content := "1 1:1\n-1 2:1\n" + row + "\n"
		refuses(t, content, Options{}, "line 3: ")
		refuses(t, content, Options{}, naming)
	}
	refuses(t, strings.Repeat("1 1:1 2:1 3:1\n", 200_000)+"x\n", Options{}, "line 200001")
}

func TestLIBSVMAcrossChunks(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 0))
	var content strings.Builder
	var rows [][]float64
	for i := range 3000 {
		row := make([]float64, r.IntN(40))
		if i == 1000 {
			row = make([]float64, 100_000) // longer than a chunk
		}
		fmt.Fprint(&content, i)
		for _, j := range r.Perm(len(row)) {
			row[j] = r.NormFloat64()
			fmt.Fprintf(&content, " %d:%v", j+1, row[j])
		}
		content.WriteString("\n")
		rows = append(rows, row)
	}
	data := must(open(t, content.String(), Options{}))
	labels := must(data.Columns()[0].Floats())
	for i, want := range rows {
		var got []float64
		data.Matrix().Row(i, func(_ int, v float64) { got = append(got, v) })
		if labels[i] != float64(i) || !slices.Equal(got, want) {
			t.Fatalf("row %d differs", i)
		}
	}
}

// An arena is sized by a file's first lines, and by colons that need not be pairs.
func TestLIBSVMOutgrowsItsPool(t *testing.T) {
	bare, full := strings.Repeat("1 1:0.50000000000000000000000000000000000000000000000000\n", 20_000), strings.Repeat("2 1:1 2:2 3:3\n", 100_000)
	for _, content := range []string{bare + full, full + bare, "3 qid:1 2:0 # a:b\n" + full + bare} {
		x, sum := must(open(t, content, Options{})).Matrix(), 0.0
		rows, _ := x.Dims()
		for i := range rows {
			x.Row(i, func(j int, value float64) { sum += float64(j+1) * value })
		}
		if want := 20_000*0.5 + 100_000*14; sum != want {
			t.Errorf("the values add up to %v, not %v", sum, want)
		}
	}
}

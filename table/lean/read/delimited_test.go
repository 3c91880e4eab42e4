package read

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/nadir/nadir/table"
)

func TestWaysOfSavingOneTable(t *testing.T) {
	const clean = "x,c,n\n1.5,a,1200\nNA,b,3\n-2,a,4\n"
	for _, content := range []string{
		clean,
		strings.TrimSpace(clean),
		"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		strings.ReplaceAll(clean, "\n", "\r"),
		strings.ReplaceAll(clean, "\n", "\n \n"),
		strings.ReplaceAll(clean, ",", "\t"),
		strings.ReplaceAll(clean, ",", " | "),
		must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"sep=,\n" + clean,
		"sep=~\n" + strings.ReplaceAll(clean, ",", "~"),
		"    x  c     n\n  1.5  a  1200 \n   NA  b     3\n   -2  a     4\n",
		"# x c n\n1,5 a 1200\nNA b 3\n-2 a 4\n",
		"x,c,n\n$1.50,a,\"$1,200\"\n,b,$3\n($2.00),a,$ 4\n",
		"x;c;n\n1,50 €;a;1 200\n;b;3\n-2,00 €;a;４\n",
		"x,c,n\n150%,a,1200\n,b,3\n-200 %,a,4\n",
		`{"x":1.5,"c":"a","n":1200}` + "\n" + `{"n":3,"x":NaN,"C":"b"}` + "\n\n" + `{"x":-2e0,"c":"\u0061","n":"4"}`,
		"[\n" + `{"x":1.5,"c":"a","n":1200}, {"c":"b","n":3},` + "\n" + `{"x":-2,` + "\n" + `"c":"a","n":4}]`,
		zipped("__MACOSX/._data.csv", "junk", "data.csv", clean),
		"A title\n\n" + clean + ",,\n,\n",
		"A title,,\nSaved in May, 2024\n,,\n" + clean,
		strings.Replace(clean, "n\n", "n,\n", 1),
		"x;c;n\n1,5;a;1.200\n;b;3\n-2;a;4\n",
		"\"x\", \"c\", \"n\"\n1.5, \"a\", \"1,200\"\n?, b, 3\n-2, a, 4\n",
	} {
		reads(t, content, Options{}, "x[1.5 NaN -2] c[a|b|a] n[1200 3 4]")
	}
}

func TestCellsAndNames(t *testing.T) {
	for content, want := range map[string]string{
		"a,b\n5'11\",v\nw,\"x, \"\"y\"\"\nz\"":              "a[5'11\"|w] b[v|x, \"y\"\nz]",
		"a,b\n1,2\n,\nNA,NA\n,\n":                           "a[1 NaN NaN] b[2 NaN NaN]",
		"a\n1\n\"\"\n":                                      "a[1 NaN]",
		"a\tb\tc\n1\t\t3\n":                                 "a[1] b[NaN] c[3]",
		",a,a,a.2\n0,1,2,3\n":                               "column1[0] a[1] a.3[2] a.2[3]",
		"\"a\" \"b\"\n\"1\" 5 \"x y\"\n\"2\" 6 z\n":         "column1[1 2] a[5 6] b[x y|z]",
		"1970-01-02,red\n1970-01-03,blue\n1970-01-04,red\n": "column1[1 2 3] column2[red|blue|red]",
		`{"a":{"b":1,"c":[2,3]},"d":true,"e":"NaN, \"NaN"}`: `a.b[1] a.c.1[2] a.c.2[3] d[true] e[NaN, "NaN]`,
		"a,b\n1,2,\n3,4,\n":                                 "a[1 3] b[2 4] column3[NaN NaN]",
		"a;b\n1,500;2\n2,250;3\n":                           "a[1,500|2,250] b[2 3]",
		"a;b\n1,360;2,5\n955;3\n":                           "a[1,360|955] b[2.5 3]",
		"n\tat\n1\t12:30\n2\t13:30\n":                       "n[1 2] at[12.5 13.5]",
	} {
		reads(t, content, Options{}, want)
	}
	reads(t, "a:b\ncaf\xe9:\x805\n", Options{Delimiter: ":", Encoding: "windows-1252"}, "a[café] b[5]")
	reads(t, `{"a":1.234,"b":"1.234,5"}`, Options{Decimal: ","}, "a[1.234] b[1234.5]")
	reads(t, "a;b\n1,500;2\n", Options{Decimal: ","}, "a[1.5] b[2]")
	reads(t, "a;b\n-200,0;none\n1,5;-200\n", Options{Missing: []string{"-200", "none"}}, "a[NaN 1.5] b[NaN NaN]")
}

func TestHeaders(t *testing.T) {
	for content, want := range map[string]string{
		"0,1\n1,0\n0,0\n": "column1",
		"1,2,3\n4,5,6\n":  "column1",
		"|a note\n39, State, no\n50, State, yes\n":         "column1",
		"red,big\nred,small\nblue,big\n":                   "column1",
		"colour,size\nred,small\nblue,big\n":               "colour",
		"0,1,2,y\n5,3,1,0\n2,2,2,1\n":                      "0",
		"0,1,2\n" + strings.Repeat("0.5,1.5,2.5\n", 6):     "0",
		"land,2019,2020\n" + strings.Repeat("A,5,7\n", 6):  "land",
		"Title,,\n,,\n1,a,5\n2,a,3\n":                      "column1",
		"Title,\nx,y\n1,2\n":                               "x",
		"NA,5\n1,2\n":                                      "column1",
		",x\n" + strings.Repeat("first,a\nsecond,b\n", 10): "column1",
	} {
		if data, err := open(t, content, Options{}); err != nil || data.Columns()[0].Name() != want {
			t.Errorf("%q: the first column is not %s (%v)", content, want, err)
		}
	}
	const doubtful = "oops,1.5\n2,2.5\n3,3.5\n"
	refuses(t, doubtful, Options{}, "read.Options.Header")
	reads(t, doubtful, Options{Header: WithHeader}, "oops[2 3] 1.5[2.5 3.5]")
	reads(t, doubtful, Options{Header: NoHeader}, "column1[oops|2|3] column2[1.5 2.5 3.5]")
}

func TestAFileWithNoHeaderLinesUpWithTraining(t *testing.T) {
	training := must(open(t, "a,1,x\nb,-9,x\na,3,y\n", Options{Missing: []string{"-9"}}))
	e, _, err := table.Learn(training, table.Options{Reserved: []string{"1"}})
	like := Options{Like: must(e, err)}
	reads(t, "b,-9,z\n", like, "column1[b] column2[NaN] column3[z]")
	reads(t, "5,y\n", like, "column2[5] column3[y]")
	refuses(t, "5\n", like, "training file had 3")
	if _, _, err := e.Apply(must(open(t, "1,2,3,9\n", Options{}))); err == nil {
		t.Error("applied to a file of another width")
	}
}

func TestBrokenText(t *testing.T) {
	for content, naming := range map[string]string{
		"a,b\n1,2\n3\n4,5\n":                                "line 3: the row has 1 cell",
		"a,b\n1,2\n\n3,4,5\n6,7\n":                          "line 4: the row has 3 cells",
		"a,b\n1,2,3\n4,5,6\n":                               "line 2: the row has 3 cells",
		"a,b\n1,\"x\n2,y\n3,z\n":                            "line 2: a quoted cell is not closed",
		"a,b\n1,\"x\n2,\"y\"\n":                             "line 2: a quoted cell is not closed",
		"a,b\n1,x\n2,\"y":                                   "line 3: a quoted cell is not closed",
		"{\"a\":1}\n\n{\"a\":":                              "line 3: the JSON is truncated",
		"[{\"a\":1},\n{\"a\":2}":                            "truncated",
		"{\"a\":1}\n{\"a\":2,}":                             "line 2: this record is not valid",
		"{\"a\":1}\n{\"a\":2,\"a\":3}":                      "line 2: the record has \"a\" twice",
		"// note\n{\"a\":1,\"b\":2}":                        "line 1: this record is not valid JSON",
		"{\"a\":1}\n7":                                      "line 2: a record must be an object",
		"a,b\n1,x\n2,caf\xe9\n":                             "line 3: the text is not valid",
		"a,b\nx,1\ny,2\nz,3\nTotal,6\n":                     "line 5: this row holds totals",
		"a,b\n" + strings.Repeat("1,2\n", 70_000) + "\xff,": "line 70002",
	} {
		refuses(t, content, Options{}, naming)
	}
}

func TestWhatIsWrittenIsRead(t *testing.T) {
	words := []string{"plain", "a,b", "c;d", "e|f", "g\th", `say "hi"`, "two\nlines", "007", "7", "250.10", "ñ"}
	for seed := range uint64(24) {
		r := rand.New(rand.NewPCG(seed, 0))
		rows := [][]string{{"x", "word", "n"}}
		n := 1 + r.IntN(300)
		if seed == 0 {
			n = 50_000 // beyond the sample and the first batch
		}
		for range n {
			rows = append(rows, []string{fmt.Sprintf("%.3f", r.NormFloat64()), words[r.IntN(len(words))], strconv.Itoa(r.IntN(99))})
		}
		var content strings.Builder
		w := csv.NewWriter(&content)
		w.Comma, w.UseCRLF = rune(",;\t|"[seed%4]), r.IntN(2) == 0
		must(0, w.WriteAll(rows))

		data := must(open(t, content.String(), Options{}))
		columns, line := data.Columns(), 2
		for i, row := range rows[1:] {
			for j, want := range row {
				if w.UseCRLF {
					want = strings.ReplaceAll(want, "\n", "\r\n")
				}
				if got := columns[j].Text(i); got != want || !strings.HasSuffix(data.Where(i), " "+strconv.Itoa(line)) {
					t.Fatalf("seed %d, line %d: got %q at %s, want %q", seed, line, got, data.Where(i), want)
				}
			}
			line += 1 + strings.Count(row[1], "\n")
		}
	}
}

func TestARepeatedHeaderIsNoData(t *testing.T) {
	refuses(t, strings.Repeat("\ufeffx,y\n1,2\n3,4\n", 2), Options{}, "line 4: this row repeats the header")
	refuses(t, "x,y\na,b\nx,y\n", Options{Header: WithHeader}, "line 3: this row repeats the header")
	reads(t, "0,1\n0,1\n", Options{Header: WithHeader}, "0[0] 1[1]")
}

func TestASparseFirstRowIsNoTitleIfTrainingHadNoHeader(t *testing.T) {
	e := encodingOf(t, strings.Repeat("a,b,c\nd,e,f\n", 3))
	reads(t, "a,,\nd,e,f\na,b,c\n", Options{Like: e}, "column1[a|d|a] column2[|e|b] column3[|f|c]")
}

func TestThousandsAfterTheSampleAreInDoubt(t *testing.T) {
	data := must(open(t, "x;y\n"+strings.Repeat("955;1\n", 60_000)+"1.200;1\n", Options{}))
	if _, err := must(data.Find("x")).Floats(); err == nil || !strings.Contains(err.Error(), "read.Options.Decimal") {
		t.Errorf("got %v", err)
	}
}

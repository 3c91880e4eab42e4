package read

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nadir/nadir/table"
)

// numbered gives n cells from a format, as "a|b|c".
func numbered(format string, n int) string {
	cells := make([]string, n)
	for i := range cells {
		cells[i] = fmt.Sprintf(format, i+1)
	}
	return strings.Join(cells, "|")
}

// learnedAlike returns what is learned of some cells, and holds several files, converting and shares to it.
func learnedAlike(t *testing.T, cells string, o Options) string {
	t.Helper()
	o.Header = WithHeader
	describe := func(data *table.Table) string {
		e, decisions, err := table.Learn(data, table.Options{Reserved: []string{"n"}})
		if err != nil {
			_, cause, _ := strings.Cut(err.Error(), ": ")
			return cause
		}
		return fmt.Sprint(decisions[0].Kind, " ", e.Names(), e.Remarks(data))
	}
	path := saved(t, column(cells))
	want := describe(must(File(t.Context(), path, o)))
	checkShares(t, []string{path}, o, 3)
	all := strings.Split(cells, "|")
	parts := []string{saved(t, column(all[0])), saved(t, column(strings.Join(all[1:], "|")))}
	packed := saved(t, must(converted(t, o, parts...)))
	first, rest := saved(t, must(converted(t, o, parts[0]))), saved(t, must(converted(t, o, parts[1])))
	for way, data := range map[string]*table.Table{
		"two files": must(Files(t.Context(), parts, o)), "converted": must(File(t.Context(), packed, Options{})),
		"converted apart": must(Files(t.Context(), []string{first, rest}, Options{})),
	} {
		if got := describe(data); got != want {
			t.Errorf("%s of %.60q: %s, and whole: %s", way, cells, got, want)
		}
		must(0, data.Close())
	}
	return want
}

func TestWhatAColumnIsTakenFor(t *testing.T) {
	keepNA := Options{NotMissing: []string{"NA"}}
	for _, c := range []struct {
		cells string
		Options
		want string
	}{
		{cells: "NA|EU|AS|", want: "category [x=AS x=EU x=NA x=(missing)] [x: NA is a level"},
		{cells: "NA|EMEA|APAC", want: "category [x=APAC x=EMEA x=NA]"},
		{cells: "NA|EU|AS", Options: Options{Missing: []string{"NA"}}, want: "category [x=AS x=EU x=(missing)] []"},
		{cells: "NA|YES|NO", want: "category [x=NO x=YES x=(missing)]"},
		{cells: "NA|OK|OK", want: "category [x=OK x=(missing)]"},
		{cells: "NA|Pave|Grvl|null", Options: keepNA, want: "category [x=Grvl x=NA x=Pave x=(missing)] []"},
		{cells: "NA|1.5|2", Options: keepNA, want: "number [x x=(missing)]"},
		{cells: "NA|$1|$2", Options: keepNA, want: "number [x x=(missing)]"},
		{cells: "NA|01|02", Options: keepNA, want: "category [x=01 x=02 x=NA]"},

		{cells: "10001|02134|00501", want: "category [x=00501 x=02134 x=10001]"},
		{cells: "02134|00501|unknown", want: "category [x=00501 x=02134 x=unknown]"},
		{cells: "05|5|7|12", want: "number [x] []"},
		{cells: "01.5|02|03", want: "number [x] []"},
		{cells: numbered("%06d", 30), want: "number [x] [x: numbers, though long or with leading zeros"},
		{cells: "1000000000000000001|1000000000000000002", want: "category [x=1000000000000000001 x=1000000000000000002]"},
		{cells: "1700000000000000000|1700000001000000000", want: "number [x] []"},

		{cells: "<25|25-29|>35|>35", want: "category [x=25-29 x=<25 x=>35]"},
		{cells: "<25|≥25", want: "category"},
		{cells: "0|1|2|0|1|2|0|1|2|0|3+", want: "category"},
		{cells: "$0|$1-$9|$10+", want: "category"},
		{cells: "<0.1|0.2|0.3", want: `"<0.1", which is not a plain number`},
		{cells: numbered("%d", 30) + "|5-6", want: `"5-6", which is not a number`},

		{cells: "CC|1248 CC|796 cc|0|1498CC", want: "number [x x=(missing)] [x: amounts in CC.]"},
		{cells: "1 time|2 times|3 times", want: "number [x] [x: amounts in times.]"},
		{cells: "4,5kg|3kg|1,25kg", want: "number [x] [x: amounts in kg.]"},
		{cells: "1,248 CC|1,498 CC|2,000 CC", want: "the decimal mark is in doubt"},
		{cells: "1 mW|2 MW|3 MW", want: "category"},
		{cells: "2WD|4WD", want: "category"},
		{cells: "10mg|20mg|40mg|placebo", want: "category"},
		{cells: "900|5k|10k|20k", want: "category"},
		{cells: "1st|2nd|3rd|4th", want: "category"},
		{cells: "450 g|" + numbered("%d kg", 30), want: `identifier [] [x: left out, since "450 g" is not in the unit`},
		{cells: "1A|2A|3A|4A", want: "category"},
		{cells: "1970s|1980s|1990s", want: "category"},
		{cells: "12 pm|1 pm|2 pm", want: "category"},
		{cells: numbered("%dg", 21), want: "number [x] [x: amounts in g.]"},
		{cells: "1 day|30 days", want: "number [x] [x: times"},
		{cells: numbered("%d days", 12) + "|never", want: "category"},
		{cells: "450 g|" + numbered("%d kg", 30) + "|" + numbered("%d kg", 30), want: `a category, since "450 g" is not in the unit`},

		{cells: "1|True|True|0|0|no", want: `category [x=0 x=True] [x: merged "1" into "True"; "no" into "0".]`},
		{cells: "N|T|F", want: "category [x=F x=N x=T]"},

		{cells: "2999-12-31|2024-01-31|0001-01-01", want: `from 0001-01-01 to 2999-12-31, counted in days. If "2999-12-31" stands for "never", name it in read.Options.Missing (2 in`},
		{cells: "31.12.2999|31.01.2024", want: "from 2024-01-31 to 2999-12-31"},
		{cells: "2999-12-31|2024-01-31", Options: Options{Missing: []string{"2999-12-31"}}, want: "to 2024-01-31, counted in days.]"},
		{cells: "1.2.1034|1.3.1077", want: "category"},
		{cells: "20141013T000000|20150101T1830Z", want: "from 2014-10-13 to 2015-01-01"},
		{cells: "13/01/25|13/01/39|13/01/41|13/01/60|13/01/93", want: "from 1925-01-13 to 1993-01-13"},
		{cells: "13/01/24|13/01/35|13/01/45", want: "from 2024-01-13 to 2045-01-13"},
		{cells: "13/01/70|13/01/24", want: "from 1970-01-13 to 2024-01-13"},

		{cells: strings.Repeat("a|b|", 8) + numbered("k%d", 40), want: "category"},
		{cells: strings.Repeat("a|b|", 3) + numbered("k%d", 40), want: "identifier"},
		{cells: strings.Repeat("unknown|", 16) + numbered("k%d@example.org", 40), want: "identifier"},
	} {
		if got := learnedAlike(t, c.cells, c.Options); !strings.Contains(got, c.want) {
			t.Errorf("%.60q: got %.200s, want %s", c.cells, got, c.want)
		}
	}
}

// featuresAlike names the features of some cells, and holds every way of giving them to the model to the same.
func featuresAlike(t *testing.T, e *table.Encoding, cells string) string {
	t.Helper()
	names, texts := e.Names(), strings.Split(cells, "|")
	describe := func(features *[]string) func(int, float64) {
		return func(j int, v float64) {
			if v != 0 && !e.Numeric()[j] {
				*features = append(*features, fmt.Sprintf("%s:%.2g", names[j], v))
			} else if e.Numeric()[j] {
				*features = append(*features, fmt.Sprint(v))
			}
		}
	}
	apply := func(tables ...*table.Table) (features []string) {
		for _, data := range tables {
			x, _, err := e.Apply(data)
			if err != nil {
				return []string{"refused"}
			}
			for row := range data.Rows() {
				x.Row(row, describe(&features))
			}
		}
		return features
	}
	plain, like := Options{Header: WithHeader}, Options{Header: WithHeader, Like: e}
	want, packed := apply(must(open(t, column(cells), like))), must(converted(t, plain, saved(t, column(cells))))
	var alone []*table.Table
	var records []string
	for _, text := range texts {
		alone = append(alone, must(open(t, column(text), like)))
		if e.Record(map[string]any{"x": text}, describe(&records)) != nil {
			records = []string{"refused"}
			break
		}
	}
	for way, got := range map[string][]string{
		"row by row": apply(alone...), "records": records, "texts": apply(must(table.New(table.Texts("x", texts)))),
		"read without the model": apply(must(open(t, column(cells), plain))), "converted": apply(must(open(t, packed, Options{Like: e}))),
	} {
		if !slices.Equal(got, want) {
			t.Errorf("%q, %s: got %v, and from a file %v", cells, way, got, want)
		}
	}
	return strings.Join(want, " ")
}

func day(text string) string {
	return fmt.Sprint(float64(must(time.Parse(time.DateOnly, text)).Unix() / 86400))
}

func TestPredictionReadsAsTrainingDid(t *testing.T) {
	for _, c := range []struct {
		training, later string
		Options
		want string
	}{
		{training: "NA|EU|AS|", later: "NA|null", want: "x=NA:1 x=(missing):1"},
		{training: "NA|EU|Asia", later: "NA|EU|EU|AS|AS", Options: Options{Missing: []string{"AS"}}, want: "x=(missing):1 x=EU:1 x=EU:1 x=(missing):1 x=(missing):1"},
		{training: "NA|EU|Asia", later: "NA|EU|EU|EU|EU|EU|EU|EU|EU|EU|ASIA", want: "x=(missing):1 x=EU:1"},
		{training: "NA|Pave", later: "NA", Options: Options{NotMissing: []string{"NA"}}, want: "x=NA:1"},
		{training: "Grvl|Pave|", later: "NA", Options: Options{NotMissing: []string{"NA"}}, want: "x=Grvl:0.5 x=Pave:0.5"},
		{training: "02134|10001", later: "2134|10001", want: "x=02134:1 x=10001:1"},
		{training: "1000000000000000001|2000000000000000001", later: "1000000000000000002", want: "x=1000000000000000001:0.5"},

		{training: "1 kg|2 kg|3 kg", later: "4.5KG|7|kg", want: "4.5 7 NaN"},
		{training: "1 kg|2 kg|3 kg", later: "4 lb", want: "refused"},
		{training: "1 kg|2 kg|3 kg", later: "$4", want: "refused"},
		{training: "1|2|3", later: "4k|5k|6k", want: "refused"},
		{training: "2WD|4WD", later: "4WD|2WD|6WD", want: "x=4WD:1 x=2WD:1 x=2WD:0.5 x=4WD:0.5"},

		{training: "True|False", later: "1|t|YES|0.0|n", want: "x=True:1 x=True:1 x=True:1 x=False:1 x=False:1"},
		{training: "yes|no|maybe", later: "TRUE|f", want: "x=yes:1 x=no:1"},
		{training: "T|F|M", later: "1", want: "x=F:0.33"},
		{training: "0|1", later: "True|no|1", want: "1 0 1"},
		{training: "0|1|2", later: "True", want: "refused"},

		{training: "13/01/25|13/01/39|13/01/41", later: "13/01/41|13/01/99", want: day("2041-01-13") + " " + day("1999-01-13")},
		{training: "13/01/30|13/01/41|13/01/60", later: "13/01/30", want: day("1930-01-13")},
		{training: "2024-01-31|2025-01-31", later: "0001-01-01|2999-12-31", want: day("0001-01-01") + " " + day("2999-12-31")},
	} {
		c.Header = WithHeader
		learned, _, err := table.Learn(must(open(t, column(c.training), c.Options)), table.Options{Features: []string{"x"}})
		must(0, err)
		e := new(table.Encoding)
		must(0, json.Unmarshal(must(json.Marshal(learned)), e))
		if got := featuresAlike(t, e, c.later); !strings.HasPrefix(got, c.want) {
			t.Errorf("%q after %q: got %s, want %s", c.later, c.training, got, c.want)
		}
	}
}

func TestAModelOfVersion1ReadsAsItDid(t *testing.T) {
	for _, c := range []struct {
		field       table.Field
		cells, want string
	}{
		{table.Field{}, "02134|00501", "2134 501"},
		{table.Field{Levels: []string{"1 CC", "2 CC", "3 CC"}}, "3 CC|2 CC|1 CC", "x=3 CC:1 x=2 CC:1 x=1 CC:1"},
		{table.Field{Levels: []string{"AS", "EU"}, Indicator: true}, "NA|EU|AS", "x=(missing):1 x=EU:1 x=AS:1"},
		{table.Field{Levels: []string{"False", "True"}}, "yes|True", "x=True:1"},
		{table.Field{Unit: "date", DateOrder: "dmy"}, "13/01/39|13/01/41", day("2039-01-13") + " " + day("1941-01-13")},
		{table.Field{Unit: "date", DateOrder: "ymd"}, "2999-12-31|9999-12-31", day("1999-12-31") + " " + day("9999-12-31")},
	} {
		c.field.Name = "x"
		if got := featuresAlike(t, &table.Encoding{Fields: []table.Field{c.field}, Version1: true}, c.cells); got != c.want {
			t.Errorf("%q: got %s, want %s", c.cells, got, c.want)
		}
	}
}

func TestLabelsAndGroups(t *testing.T) {
	for cells, want := range map[string]string{
		"1000000000000000002|1000000000000000001|1000000000000000002": "[1000000000000000001 1000000000000000002] [1 0 1]",
		"007|012|007": "[007 012] [0 1 0]", "NA|EU|AS|": "[AS EU NA] [2 1 0 -1]", "True|0|True|1|0": "[0 True] [1 0 1 1 0]",
	} {
		labels := must(must(open(t, column(cells), Options{Header: WithHeader})).Find("x"))
		if got := fmt.Sprint(labels.Classes(), labels.ClassIndices(labels.Classes())); got != want || must(labels.Numeric()) {
			t.Errorf("%q: got %s, want %s, and not numbers", cells, got, want)
		}
	}
}

func TestALongTailUnderTheNameOfAnIdentifier(t *testing.T) {
	for _, format := range []string{"m%d", "%d"} {
		data := must(open(t, "shop_id,n\n"+lines(100, func(i int) string { return fmt.Sprintf(format+",1", max(i, 30+i%2)) }), Options{}))
		if _, decisions, err := table.Learn(data, table.Options{}); err != nil || decisions[0].Kind != table.Category {
			t.Error(format, decisions, err)
		}
	}
}

func TestAnIdentifierMayEndInALetter(t *testing.T) {
	data := must(open(t, "id,n\n"+lines(30, func(i int) string { return fmt.Sprintf("%dA,1", i+1) }), Options{}))
	if _, decisions, err := table.Learn(data, table.Options{}); err != nil || decisions[0].Kind != table.Identifier {
		t.Error(decisions, err)
	}
}

func TestLevelsMatchWithOrWithoutSingleQuotes(t *testing.T) {
	labels := table.Texts("x", []string{"'red'", "blue", "'red"})
	if got := labels.ClassIndices([]string{"'blue'", "red"}); !slices.Equal(got, []int{1, 0, -2}) {
		t.Error(got)
	}
}

func TestNotMissingIsChecked(t *testing.T) {
	refuses(t, "x\n1\n", Options{NotMissing: []string{" "}}, "always missing")
	refuses(t, "x\n1\n", Options{NotMissing: []string{"NA"}, Missing: []string{"NA"}}, "both")
}

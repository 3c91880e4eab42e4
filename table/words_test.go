package table_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/table"
)

func saved(t *testing.T, e *table.Encoding) (loaded *table.Encoding) {
	t.Helper()
	if err := json.Unmarshal(must(json.Marshal(e)), &loaded); err != nil {
		t.Fatal(err)
	}
	if err := loaded.Validate(); err != nil {
		t.Fatal(err)
	}
	return loaded
}

func TestWordsAreWeighedAsInScikitLearn(t *testing.T) {
	texts := []string{"a red car a red a", "A red bus", "red cars, car", "zzz", ""}
	e := saved(t, learn(file("t:"+strings.Join(texts[:4], "|")), table.Options{Text: []string{"t"}}))
	prints(t, strings.Join(e.Names(), ","), "t=a,t=a red,t=car,t=red,t~_car,t~_red,t~car_,t~red_")
	prints(t, slices.Contains(e.Numeric(), true), "false")
	// From TfidfVectorizer with min_df=2 and sublinear_tf=True: words and pairs, and then char_wb of length 4.
	want := [][]float64{
		{0.65872, 0.53145, 0.31388, 0.43026, 0.41674, 0.57125, 0.41674, 0.57125},
		{0.61367, 0.61367, 0, 0.49682, 0, 0.70711, 0, 0.70711},
		{0, 0, 0.77722, 0.62923, 0.7441, 0.35579, 0.43948, 0.35579},
		make([]float64, 8), make([]float64, 8),
	}
	data := file("t:" + strings.Join(texts, "|"))
	for i, row := range rowsOf(apply(e, data)) {
		if !floats.EqualApprox(row, want[i], 1e-4) {
			t.Errorf("%q gives %v, want %v", texts[i], row, want[i])
		}
		prints(t, must(record(e, map[string]any{"t": texts[i]})), fmt.Sprint(row))
	}
	prints(t, must(e.Complete(data)), "[0 1 2 3 4]")
}

func TestWhichColumnsAreFoundToBeWords(t *testing.T) {
	for _, c := range []struct {
		name, cells    string
		found, unfound table.Kind
	}{
		{"remark", series("seen on day %d", 100, 100), table.Words, table.FreeText},
		{"lines", series("seen\non\nday\n%d", 100, 100), table.Words, table.Identifier},
		{"review", series("最高の映画でした%d", 100, 100), table.Words, table.Identifier},
		{"thai", series("อาหารอร่อยมาก%d", 100, 100), table.Words, table.Identifier},
		{"copied", series("it was seen on day %d", 400, 200), table.Words, table.Category},
		{"answer", series("I agree with it %d times", 400, 5), table.Category, table.Category},
		{"person", series("山田太郎%d", 100, 100), table.Identifier, table.Identifier},
		{"key", series("ab-cd-ef-gh-%d", 100, 100), table.Identifier, table.Identifier},
		{"unshared", "a b c d e|f g h i j", table.FreeText, table.FreeText},
	} {
		for find, want := range map[bool]table.Kind{true: c.found, false: c.unfound} {
			_, decisions, err := table.Learn(file(c.name+":"+c.cells), table.Options{FindText: find})
			if err != nil || decisions[0].Kind != want {
				t.Errorf("%s, with FindText %v: got %v, %v; want %s", c.name, find, decisions, err, want)
			}
		}
	}
	data := file("t:"+series("seen on day %d", 30, 30), "x:"+series("%d", 30, 30))
	prints(t, learn(data, table.Options{FindText: true, Features: []string{"t"}}).Fields[0].Vocabulary != nil, "true")
	prints(t, learn(data, table.Options{FindText: true, Categorical: []string{"t"}}).Len(), "31")
	for want, o := range map[string]table.Options{
		"both a category and words":  {Categorical: []string{"t"}},
		"both a feature and dropped": {Drop: []string{"t"}},
		"it is the target":           {Reserved: []string{"t"}},
	} {
		o.Text = []string{"t"}
		_, _, err := table.Learn(data, o)
		fails(t, err, want)
	}
}

func TestAVocabularyKeepsTheCommonest(t *testing.T) {
	long := strings.ReplaceAll(series("w%d", 22_000, 22_000), "|", " ")
	v := learn(file("t:"+long+" zz|"+long+" zz|zz"), table.Options{Text: []string{"t"}}).Fields[0].Vocabulary
	prints(t, len(v.IDF), "50000")
	prints(t, slices.Contains(v.Words, "zz") && slices.Contains(v.Pieces, " zz "), "true")
}

func TestWithoutWordsKeepsTheOtherFeatures(t *testing.T) {
	data := file("s:a b|a b", "x:1|", "t:c|c", "c:p|q")
	e := learn(data, table.Options{Text: []string{"s", "t"}, Add: []string{"2*x"}})
	without, kept := e.WithoutWords()
	prints(t, without.Names(), "[x x=(missing) c=p c=q 2*x]")
	prints(t, kept, "[3 4 6 7 8]")
}

func TestValidateRefusesDamagedWordsAndFormulas(t *testing.T) {
	const x, c = `{"name":"x"}`, `{"name":"c","levels":["p","q"]}`
	words := func(rest string) string { return `{"fields":[{"name":"t","vocabulary":{` + rest + `}]}` }
	added := func(formula, variables string) string {
		return fmt.Sprintf(`{"fields":[%s],"operands":[%s],"added":[{"formula":%q,"variables":[%s]}]}`, x, c, formula, variables)
	}
	for text, want := range map[string]string{
		words(`}`):                                        "empty",
		words(`"words":["b","a"],"idf":[1,1]}`):           "out of order",
		words(`"pieces":["abcd","abcd"],"idf":[1,1]}`):    "out of order",
		words(`"words":["a"],"idf":[1,1]}`):               "weight",
		words(`"words":["a"],"idf":[0]}`):                 "weight",
		words(`"words":["a"],"idf":[1]},"levels":["p"]`):  "both words and indicators",
		added("log(", `{"column":"x"}`):                   "missing",
		added("x*z", `{"column":"x"}`):                    "each of its names",
		added("z", `{"column":"z"}`):                      `"z"`,
		added("c", `{"column":"c","levels":3}`):           `"c"`,
		added("c+1", `{"column":"c","levels":2}`):         "category",
		added("2*x", `{"column":"x","reference":true}`):   `"x"`,
		`{"operands":[` + x + `],"fields":[` + x + `]}`:   "repeated",
		`{"operands":[` + x + `],"numbered":{"count":1}}`: "numbered",
	} {
		var e table.Encoding
		if err := json.Unmarshal([]byte(text), &e); err != nil {
			t.Fatal(err)
		}
		fails(t, e.Validate(), want)
	}
}

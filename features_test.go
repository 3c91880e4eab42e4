package nadir_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/additive"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/read"
)

// reviews has a column of sentences, in which a word tells y, the rarer class being "bad".
func reviews(rows int, filler []string, gap, good, bad string) (texts, y []string) {
	rng := rand.New(rand.NewPCG(1, 1))
	for i := range rows {
		words := make([]string, 8)
		for k := range words {
			words[k] = filler[rng.IntN(len(filler))]
		}
		word, class := good, "good"
		if i%4 == 0 {
			word, class = bad, "bad"
		}
		words[rng.IntN(len(words))] = word
		texts, y = append(texts, strings.Join(words, gap)), append(y, class)
	}
	return texts, y
}

func englishReviews(rows int) (texts, y []string) {
	return reviews(rows, strings.Fields("the a we had food at table room was and very then late day with some"), " ", "fine", "café")
}

func slopes(m *nadir.Model) []float64 {
	coef, _ := m.Coefficients()
	return coef[0]
}

func TestOddTextsGetSensiblePredictions(t *testing.T) {
	texts, y := englishReviews(120)
	m := must(nadir.Read(bytes.NewReader(written(fit(t, nadir.Options{}, table.Texts("review", texts), table.Texts("y", y))))))
	odd := []string{"", "?!", "zzz qqq", "the café was late", "the\ncafé\r\nwas\nlate", "THE CAFÉ WAS LATE", "THE CAFE\u0301 WAS LATE"}
	file := csvTable(t, "n,review\n1,\""+strings.Join(odd, "\"\n1,\"")+"\"\n")
	for _, rows := range []*table.Table{must(table.New(table.Texts("review", odd))), file} {
		got, _, err := m.Predict(t.Context(), rows)
		if len(must(got, err)) != len(odd) || got[0].Class != "good" || got[3].Class != "bad" {
			t.Fatalf("got %v", got)
		}
		for i, like := range []int{0, 0, 0, 3, 3, 3, 3} {
			near(t, odd[i], got[i].Probabilities, got[like].Probabilities, 0)
			near(t, odd[i], must(m.PredictRecord(map[string]any{"review": odd[i]})).Probabilities, got[i].Probabilities, 1e-12)
		}
	}
}

func TestAFirstTextAboveNumbersIsNoRowOfUnits(t *testing.T) {
	texts, y := englishReviews(60)
	m := fit(t, nadir.Options{}, table.Texts("review", texts), table.Texts("y", y))
	path := filepath.Join(t.TempDir(), "new.csv")
	must(0, os.WriteFile(path, []byte("review\nfine\n10\n5\n"), 0o600))
	if rows := must(read.File(t.Context(), path, read.Options{Like: m.Encoding()})); rows.Rows() != 3 {
		t.Errorf("got %d rows", rows.Rows())
	}
}

func TestWordsAreFoundInAScriptWithoutSpaces(t *testing.T) {
	texts, y := reviews(120, strings.Split("春夏秋冬山川海空雨風花鳥月星森町道駅店家", ""), "", "最高", "残念")
	got := crossValidate(t, by("kfold:3", nadir.Options{}), table.Texts("review", texts), table.Texts("y", y))
	if accuracy := got.Scores["accuracy"].Mean; accuracy < 0.97 {
		t.Errorf("the accuracy is %v", accuracy)
	}
}

func TestLinesAndTinyTablesTakeWordsOnlyIfTheyAreNamed(t *testing.T) {
	texts, y := englishReviews(60)
	review, o := table.Texts("review", texts), nadir.Options{L2: new(0.01)}
	if features := fit(t, o, review, table.Texts("y", y)).Features(); len(features) > 0 {
		t.Errorf("got the features %v", features)
	}
	if features := fit(t, nadir.Options{}, table.Texts("review", texts[:8]), table.Texts("y", y[:8])).Features(); len(features) > 0 {
		t.Errorf("a few rows got the features %v", features)
	}
	o.Text = []string{"review"}
	m := fit(t, o, review, table.Texts("y", y))
	o.Standardize = new(false)
	near(t, "not standardised", slopes(m), slopes(fit(t, o, review, table.Texts("y", y))), 1e-12)
	if m.Additive() != nil || !slices.Contains(m.Features(), "review=café") {
		t.Errorf("got the features %v", m.Features())
	}
}

func TestScreeningTakesEqualTextsForCopiesAndShortOnesForNoOutliers(t *testing.T) {
	const rows, length = 40, 300
	rng, texts := rand.New(rand.NewPCG(1, 1)), make([]string, rows)
	for i := range texts {
		for range length {
			texts[i] += fmt.Sprintf(" w%d", rng.IntN(length))
		}
	}
	texts[2], texts[5] = texts[0], "w1"
	o := nadir.Options{Text: []string{"review"}, PathLength: 2, Validating: nadir.Validating{Folds: 2}}
	m := fit(t, o, table.Texts("review", texts), labels("y", rows, func(i int) int { return i % 2 }))
	if found := m.Remarks(); len(found) != 1 || found[0].Kind != nadir.Copies {
		t.Errorf("got the remarks %v", found)
	}
}

func TestWordsThatDoNotHelpAreLeftOut(t *testing.T) {
	const rows = 300
	texts := make([]string, rows)
	for i := range texts {
		texts[i] = fmt.Sprintf("nothing to say on %c", '一'+i) // the rows share all the words that any two do
	}
	x, e := noise(1, rows), noise(2, rows)
	y := table.Numbers("y", generate(rows, func(i int) float64 { return math.Abs(x[i]) + 0.1*e[i] }))
	m := must(nadir.Read(bytes.NewReader(written(fit(t, nadir.Options{}, table.Texts("review", texts), table.Numbers("x", x), y)))))
	if training := m.Training(); slices.Contains(training.Validation.Stages, additive.WithWords) ||
		training.Columns[0].Kind != table.FreeText || m.Encoding().Len() != 1 || !strings.Contains(remarks(m), "review") {
		t.Fatalf("got %d features, from %+v", m.Encoding().Len(), training)
	}
	near(t, "the curve", predictedValues(t, m, table.Numbers("x", []float64{-1, 1})), []float64{1, 1}, 0.1)

	alone := fit(t, nadir.Options{}, table.Texts("review", texts), table.Numbers("y", e))
	if alone = must(nadir.Read(bytes.NewReader(written(alone)))); len(alone.Features()) > 0 {
		t.Fatalf("noise has %d features", len(alone.Features()))
	}
	near(t, "the mean", predictedValues(t, alone, table.Numbers("other", []float64{1})), []float64{0}, 0.2)
}

func TestRanksAndConvertedFilesHaveTheSameWordsAndFormulas(t *testing.T) {
	texts, y := englishReviews(80)
	text := "review,x,kind,y\n"
	for i, x := range noise(3, len(y)) {
		text += fmt.Sprintf("%s late%d,%.3f,k%d,%s\n", texts[i], i%40, x, i/30, y[i]) // no one rank has such a word twice
	}
	whole := csvTable(t, text)
	o := nadir.Options{Target: "y", Text: []string{"review"}, Drop: []string{"kind"}, Add: []string{"x*kind"}, L2: new(0.01)}
	checkAsAlone(t, whole, o, 1e-6, fitting(t.Context()))

	var packed bytes.Buffer
	path := filepath.Join(t.TempDir(), "data.nadir")
	must(read.Convert(t.Context(), &packed, []string{whole.Source()}, read.Options{}, path))
	if err := os.WriteFile(path, packed.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	mapped := must(read.File(t.Context(), path, read.Options{}))
	defer mapped.Close() //nolint:errcheck // it was only read
	near(t, "converted", slopes(must(nadir.Fit(t.Context(), mapped, o))), slopes(must(nadir.Fit(t.Context(), whole, o))), 1e-6)
}

func TestAddedFeaturesFitAsColumnsMadeByHand(t *testing.T) {
	const rows = 200
	x, e := noise(1, rows), noise(2, rows)
	kind := labels("kind", rows, func(i int) int { return i % 2 })
	bent := generate(rows, func(i int) float64 { return max(x[i], 0) })
	slope := generate(rows, func(i int) float64 { return bent[i] * float64(i%2) })
	y := table.Numbers("y", generate(rows, func(i int) float64 { return 2*max(x[i], 0)*float64(1+i%2) + 0.1*e[i] }))
	x[7], bent[7] = math.NaN(), math.NaN()
	o := nadir.Options{Drop: []string{"x", "kind"}, Add: []string{"max(x,0)", "max(x,0)*kind"}, L2: new(0.0)}
	got := fit(t, o, table.Numbers("x", x), kind, y)
	want := fit(t, nadir.Options{L2: new(0.0)}, table.Numbers("bent", bent), table.Numbers("slope", slope), y)
	near(t, "coefficients", slopes(got), slopes(want), 1e-9)
	near(t, "standard errors", stdErrs(got, nadir.Wald{}), stdErrs(want, nadir.Wald{}), 1e-9)

	o.L2 = nil
	m := fit(t, o, table.Numbers("x", x), kind, y)
	if len(m.Additive().Terms) > 0 {
		t.Errorf("a formula got more than a line: %+v", m.Additive().Terms)
	}
	near(t, "under terms", predictedValues(t, m, table.Numbers("x", []float64{1, 1}), labels("kind", 2, func(i int) int { return i })),
		[]float64{2, 4}, 0.05)
}

func TestAFitThatKeptToLinesFollowsItsPathWithoutWords(t *testing.T) {
	texts, y := englishReviews(60)
	rows := must(table.New(table.Texts("review", texts), table.Numbers("x", noise(1, 60)), table.Texts("y", y)))
	o := under("kfold:21", nadir.Options{Target: "y"})
	m := must(nadir.Fit(t.Context(), rows, o))
	if trails := must(m.Trails(t.Context(), rows, o, 5)); len(trails) != 1 || m.Features()[trails[0].Feature] != "x" {
		t.Errorf("the features %q have %d trails", m.Features(), len(trails))
	}
}

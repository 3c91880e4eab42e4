package nadir_test

import (
	"database/sql"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/additive"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/read"
)

type sale struct {
	Price   float64
	Size    *float32
	Rating  sql.NullInt64 // −999 for unknown
	Store   uint16
	Town    string
	Member  bool
	At      time.Time
	Day     string
	Open    time.Duration
	Review  string
	Amount  float64
	Visits  int
	Outcome string
	Share   float64
	High    bool
}

func (s *sale) record() map[string]any {
	return map[string]any{
		"Price": s.Price, "Size": s.Size, "Rating": s.Rating, "Store": s.Store, "Town": s.Town, "Member": s.Member,
		"At": s.At, "Day": s.Day, "Open": s.Open, "Review": s.Review,
	}
}

// sales reach so many times as far as usual, and beyond 1 have levels and words of their own.
func sales(seed uint64, n, reach int) []sale {
	r, rows := rand.New(rand.NewPCG(seed, 0)), make([]sale, n)
	towns := []string{"Leeds", "New York", "", "NEW YORK", "Atlantis", "Zürich"}[:3*reach]
	for i := range rows {
		s, zone := &rows[i], time.FixedZone("", 3600*r.IntN(2))
		s.Price, s.Store, s.Member = 1+4*float64(reach)*r.Float64(), uint16(100+r.IntN(4*reach)), r.IntN(2) == 0
		s.Town, s.Open = towns[r.IntN(len(towns))], time.Hour+time.Duration(r.Int64N(int64(time.Hour)))
		s.At = time.Unix(1.7e9+r.Int64N(3e7), r.Int64N(1e9)).In(zone)
		s.Day = time.Unix(1.6e9+r.Int64N(3e7), 0).UTC().Format(time.DateOnly)
		if r.IntN(8) > 0 {
			s.Size = new(r.Float32())
		}
		if r.IntN(8) > 0 {
			s.Rating = sql.NullInt64{Int64: []int64{-999, r.Int64N(50), r.Int64N(50)}[r.IntN(3)], Valid: true}
		}
		for range r.IntN(9) {
			s.Review += []string{"Good ", "poor ", "café ", fmt.Sprintf("item%d, ", r.IntN(40*reach))}[r.IntN(4)]
		}
		s.Amount = 2*math.Sin(2*s.Price) + 2*math.Sin(float64(s.At.UTC().Hour())/3.8) + 0.1*r.NormFloat64() +
			float64(strings.Count(s.Review, "Good"))/2 + 2*float64(min(s.Rating.Int64, 0))/999
		if s.Member {
			s.Amount += 2 * math.Cos(2*s.Price)
		}
		s.Share, s.High = 1/(1+math.Exp(-s.Amount)), s.Amount > 0
		s.Visits, s.Outcome = int(math.Exp(s.Amount/3)*s.Open.Hours()), []string{"low", "middle", "high"}[int(min(max(s.Amount, 0), 2))]
	}
	return rows
}

func saleModels() map[string]nadir.Options {
	all := []string{"Price", "Size", "Rating", "Town", "Member", "At", "Day"}
	lines, few := nadir.Shaping{Terms: nadir.Lines}, []string{"Price", "Size", "Town"}
	network := nadir.Architecture{Hidden: []int{5}}
	models := map[string]nadir.Options{
		"terms": {
			Target: "Amount", Features: append(all, "Open"), Categorical: []string{"Store"}, Text: []string{"Review"},
			Add: []string{"log(Price)*Town"},
		},
		"classes":     {Target: "Outcome", Features: few},
		"lines":       {Target: "Outcome", Features: all, Shaping: lines, L2: new(0.1)},
		"sparse":      {Target: "Outcome", Features: few[:1], Text: []string{"Review"}, L2: new(0.01)},
		"threshold":   {Target: "Member", Features: few, L2: new(0.1), Deciding: nadir.Deciding{Threshold: 0.4}},
		"exposure":    {Target: "Visits", Model: "tweedie", Exposure: "Open", Features: few, L2: new(0.1)},
		"network":     {Target: "Outcome", Features: few, Architecture: network, L2: new(0.1)},
		"autoencoder": {Model: "autoencoder", Features: few, Architecture: network, L2: new(0.1)},
	}
	for _, family := range linear.Families() {
		o := nadir.Options{Target: "Share", Model: family, Features: few}
		if family.Classifies() {
			o.Target = "High"
		}
		models[string(family)] = o
		o.L2 = new(0.1)
		models[string(family)+" lines"] = o
	}
	return models
}

func numbersOf(p nadir.Prediction) []float64 {
	return slices.Concat(p.Probabilities, p.Codes, []float64{p.Value, p.ReconstructionError})
}

func TestOneRowIsPredictedAsInATableAndAllocatesNothing(t *testing.T) {
	training, rows := must(table.FromStructs(sales(1, 500, 1))), sales(2, 200, 2)
	for name, o := range saleModels() {
		t.Run(name, func(t *testing.T) {
			m := must(nadir.Fit(t.Context(), training, o))
			if name == "terms" {
				requireEveryKindOfTerm(t, m)
			}
			want, _, err := m.Predict(t.Context(), must(table.FromStructs(rows)))
			if err != nil {
				t.Fatal(err)
			}
			var all sync.WaitGroup
			for i := range rows {
				all.Go(func() { agree(t, m, rows[i], want[i], o.Exposure == "") })
			}
			all.Wait()
			requireNoAllocation(t, m, rows, o.Exposure == "")
		})
	}
}

func (s *sale) features(m *nadir.Model) []float64 {
	features := make([]float64, m.Encoding().Len())
	must(0, m.Encoding().Struct(s, func(j int, value float64) { features[j] = value }))
	return features
}

func agree(t *testing.T, m *nadir.Model, row sale, want nadir.Prediction, takesFeatures bool) {
	t.Helper()
	got := []nadir.Prediction{must(m.PredictStruct(&row)), must(m.PredictRecord(row.record()))}
	if takesFeatures {
		got = append(got, must(m.PredictRow(row.features(m))))
	}
	for _, p := range got {
		near(t, fmt.Sprintf("%+v", row), numbersOf(p), numbersOf(want), 1e-10)
		if p.Class != want.Class || (p.Probabilities == nil) != (want.Probabilities == nil) {
			t.Errorf("got %+v, want %+v", p, want)
		}
	}
}

func requireNoAllocation(t *testing.T, m *nadir.Model, rows []sale, takesFeatures bool) {
	t.Helper()
	if build, _ := debug.ReadBuildInfo(); slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return // the detector empties pools at random
	}
	var p nadir.Prediction
	records, features := make([]map[string]any, len(rows)), make([][]float64, len(rows))
	for i := range rows {
		records[i], features[i] = rows[i].record(), rows[i].features(m)
	}
	if allocations := testing.AllocsPerRun(3, func() {
		for i := range rows {
			if rows[i].Town == "Zürich" { // an unknown level that is not ASCII has to be normalised
				continue
			}
			must(0, m.PredictInto(&p, &rows[i]))
			must(0, m.PredictInto(&p, records[i]))
			if takesFeatures {
				must(0, m.PredictRowInto(&p, features[i]))
			}
		}
	}); allocations > 0 {
		t.Errorf("%v allocations for %d rows", allocations, len(rows))
	}
}

func requireEveryKindOfTerm(t *testing.T, m *nadir.Model) {
	t.Helper()
	has := func(kind func(a additive.Axis) bool) bool {
		return slices.ContainsFunc(m.Additive().Terms, func(t additive.Term) bool { return slices.ContainsFunc(t.Axes, kind) })
	}
	for kind, found := range map[string]bool{
		"curve": has(func(a additive.Axis) bool { return a.Knots != nil }),
		"cycle": has(func(a additive.Axis) bool { return a.Cycle != "" }),
		"pair":  slices.ContainsFunc(m.Additive().Terms, func(t additive.Term) bool { return len(t.Axes) == 2 }),
		"code":  slices.ContainsFunc(m.Additive().Ranges, func(r additive.Range) bool { return r.Codes != nil }),
		"word":  slices.Contains(m.Features(), "Review=good"),
	} {
		if !found {
			t.Errorf("the model has no %s", kind)
		}
	}
}

func TestStructsGiveTheModelAndPredictionsOfTheirCSV(t *testing.T) {
	type row struct {
		Price  float64
		Size   *float32
		Rating sql.NullInt64
		Town   string
		Member bool
		At     time.Time
		Day    string
		Review string
		Card   uint64 `json:"card"`
		Amount float64
	}
	both := func(sales []sale) (rows []row, file *table.Table) {
		text := "Price,Size,Rating,Town,Member,At,Day,Review,card,Amount\n"
		for _, s := range sales {
			r := row{s.Price, s.Size, s.Rating, s.Town, s.Member, s.At, s.Day, s.Review, 1<<63 + uint64(s.Store), s.Amount}
			size, rating := "", ""
			if r.Size != nil {
				size = fmt.Sprint(*r.Size)
			}
			if r.Rating.Valid {
				rating = fmt.Sprint(r.Rating.Int64)
			}
			rows, text = append(rows, r), text+fmt.Sprintf("%v,%s,%s,%s,%t,%s,%s,%q,%d,%v\n",
				r.Price, size, rating, r.Town, r.Member, r.At.Format(time.RFC3339Nano), r.Day, r.Review, r.Card, r.Amount)
		}
		path := filepath.Join(t.TempDir(), "sales.csv")
		must(0, os.WriteFile(path, []byte(text), 0o600))
		return rows, must(read.File(t.Context(), path, read.Options{}))
	}
	rows, file := both(sales(4, 200, 1))
	o := nadir.Options{Target: "Amount", Text: []string{"Review"}}
	m, fromFile := must(nadir.Fit(t.Context(), must(table.FromStructs(rows)), o)), must(nadir.Fit(t.Context(), file, o))
	if !slices.Equal(m.Features(), fromFile.Features()) || !slices.Contains(m.Features(), "card=9223372036854775909") {
		t.Fatalf("got the features %q, and from the file %q", m.Features(), fromFile.Features())
	}
	rows, file = both(sales(5, 50, 2))
	want, _, err := fromFile.Predict(t.Context(), file)
	for i := range must(want, err) {
		near(t, fmt.Sprintf("%+v", rows[i]), numbersOf(must(m.PredictStruct(rows[i]))), numbersOf(want[i]), 1e-10)
	}
}

func TestARefusedRowLeavesNoTrace(t *testing.T) {
	rows := sales(3, 60, 1)
	m := must(nadir.Fit(t.Context(), must(table.FromStructs(rows)), nadir.Options{
		Target: "Amount", Features: []string{"Town", "Price"}, Add: []string{"log(Price)"}, L2: new(0.1),
	}))
	want := must(m.PredictStruct(sale{Town: "Leeds", Price: 2}))
	for cause, row := range map[string]any{
		"not a finite number": sale{Town: "New York"},
		`has "+Inf"`:          sale{Town: "New York", Price: math.Inf(1)},
		`no column "Price"`:   struct{ Town string }{},
		"must be a struct":    []float64{1},
		"is nil":              (*sale)(nil),
	} {
		p := want
		if err := m.PredictInto(&p, row); err == nil || !strings.Contains(err.Error(), cause) || p.Value != want.Value {
			t.Errorf("got %v and %v, want an error with %q", p, err, cause)
		}
		near(t, "the next row", []float64{must(m.PredictStruct(sale{Town: "Leeds", Price: 2})).Value}, []float64{want.Value}, 0)
	}
}

func BenchmarkPredictOneRow(b *testing.B) {
	rows := sales(1, 500, 1)
	for _, name := range []string{"terms", "lines", "sparse", "network"} {
		m := must(nadir.Fit(b.Context(), must(table.FromStructs(rows)), saleModels()[name]))
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			var p nadir.Prediction
			for i := 0; b.Loop(); i++ {
				must(0, m.PredictInto(&p, &rows[i%len(rows)]))
			}
		})
	}
}

package plot

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func labels(ticks []Tick) (all []string) {
	for _, tick := range ticks {
		all = append(all, tick.Label)
	}
	return all
}

func TestTicksAreRound(t *testing.T) {
	for want, axis := range map[string]Axis{
		"0 0.2 0.4 0.6 0.8 1.0":       {Max: 1},
		"−1 0 1":                      {Min: -1.2, Max: 1.2, Whole: true},
		"0 0.5M 1.0M 1.5M":            {Max: 1.6e6},
		"0 10k 20k 30k 40k":           {Max: 4e4},
		"0 5e−7 1e−6 1.5e−6":          {Max: 1.7e-6},
		"1e−15 1e−10 1e−5 1":          {Min: 1e-16, Max: 2, Log: true},
		"0.02 0.05 0.1 0.2 0.5 1":     {Min: 0.015, Max: 1.2, Log: true},
		"1e−4 1e−2 1 100":             {Min: 1e-5, Max: 200, Log: true},
		"1700000000000 1700000000001": {Min: 1.7e12, Max: 1.7e12 + 1, Whole: true},
		"0.30 0.35 0.40 0.45 0.50":    {Min: 0.29, Max: 0.51, Log: true},
		"−1e300 −5e299 0 5e299 1e300": {Min: -1.1e300, Max: 1.1e300},
	} {
		if got := strings.Join(labels(axis.Scale(nil).Ticks(false)), " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAnyValuesMakeAChart(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	awkward := []float64{0, 1, -1, 1 + 1e-15, 1 + 1e-12, 5e-324, 1e-300, 1e300, -1e300, math.MaxFloat64, math.Inf(1), math.NaN(), 1.7e12, 1.7e12 + 1}
	value := func() float64 {
		if random.IntN(4) > 0 {
			return awkward[random.IntN(len(awkward))]
		}
		return random.NormFloat64() * math.Pow10(random.IntN(40)-20)
	}
	for range 5000 {
		chart := Chart{X: Axis{Log: random.IntN(2) == 0}, Y: Axis{Whole: random.IntN(4) == 0}}
		points := make([]Point, random.IntN(4))
		for i := range points {
			points[i] = Point{value(), value()}
		}
		chart.Add("", Line, "", points...)
		d := chart.Draw()
		for _, ticks := range [][]Tick{d.XTicks, d.YTicks} {
			all := labels(ticks)
			if len(all) == 0 || len(all) > 9 || len(slices.Compact(slices.Clone(all))) < len(all) ||
				slices.ContainsFunc(ticks, func(t Tick) bool { return strings.ContainsAny(t.At+t.Label, "NI") || len(t.Label) > 30 }) {
				t.Fatalf("%v has the ticks %v", chart, ticks)
			}
		}
		if len(d.Paths[0].Data) > 60 {
			t.Fatalf("%v has the path %s", points, d.Paths[0].Data)
		}
	}
}

func TestALineIsPlacedAndBroken(t *testing.T) {
	chart := Chart{X: Axis{Max: 4}, Y: Axis{Min: 1, Max: 100, Log: true}}
	chart.Add("", Line, "", Point{0, 1}, Point{1, 10}, Point{2, 0}, Point{3, 100}, Point{4, 10})
	if got, want := chart.Draw().Paths[0].Data, "M0 2000l0 0 500 -1000M1500 0l0 0 500 1000"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnOutlineEnclosesTheRightArea(t *testing.T) {
	for name, c := range map[string]struct {
		f    func(x, y float64) float64
		area float64
	}{
		"a disc":         {func(x, y float64) float64 { return x*x + y*y }, math.Pi},
		"a ring":         {func(x, y float64) float64 { return math.Abs(x*x + y*y - 2) }, 2 * math.Pi},
		"up to the edge": {func(x, _ float64) float64 { return x }, 12},
		"half undefined": {func(x, y float64) float64 { return x*x + y*y + 0*math.Sqrt(x+1e-9) }, math.Pi / 2},
		"saddles":        {func(x, y float64) float64 { return 1 + math.Sin(math.Pi*(x+0.01))*math.Sin(math.Pi*(y+0.01)) }, 8},
	} {
		axis := floats.Span(make([]float64, 101), -2, 2)
		grid := Grid{X: axis, Y: axis}
		for _, y := range axis {
			for _, x := range axis {
				grid.Values = append(grid.Values, c.f(x, y))
			}
		}
		// By the shoelace formula, in which a hole counts against.
		outline, area, first := grid.Below(1), 0.0, 0
		for i, p := range outline {
			if math.IsNaN(p.X) {
				first = i + 1
				continue
			}
			next := outline[i+1]
			if math.IsNaN(next.X) {
				next = outline[first]
			}
			area += (p.X*next.Y - next.X*p.Y) / 2
		}
		if math.Abs(math.Abs(area)-c.area) > 0.005*c.area {
			t.Errorf("%s has the area %v, not %v", name, area, c.area)
		}
	}
}

func TestTimesGetTicksFromTheCalendar(t *testing.T) {
	const start = 19723 // 1 January 2024
	for want, a := range map[string]Axis{
		"00:00 06:00 12:00 18:00":    {Clock: Hour, Min: -1, Max: 23.9},
		"Jan Mar May Jul Sep Nov":    {Clock: Season, Min: -14, Max: 360},
		"2024 2026 2028 2030 2032":   {Clock: Date, Min: start - 100, Max: start + 3300},
		"Jan 2024 May 2024 Sep 2024": {Clock: Date, Min: start - 10, Max: start + 360},
		"1 Jan 2 Jan 3 Jan 4 Jan":    {Clock: Date, Min: start - 0.1, Max: start + 3.5},
		"00:00 03:00 06:00 09:00":    {Clock: Date, Min: start - 0.01, Max: start + 0.49},
		"0 1M 2M 3M 4M 5M 6M":        {Clock: Date, Min: -1, Max: 6.5e6},
	} {
		if got := strings.Join(labels(a.Ticks(true)), " "); got != want {
			t.Errorf("%+v has the ticks %s, want %s", a, got, want)
		}
	}
}

func TestAHeatMapIsSmoothOnlyBetweenKnots(t *testing.T) {
	h := HeatMap{X: Strip{Labels: make([]string, 4), Knots: 3}, Y: Strip{Labels: make([]string, 1)}}
	h.At = func(x, _ int) (float64, bool) { return []float64{0, 1, 2, -9}[x], x < 3 }
	g := h.grid(1)
	for i, x := range g.X {
		want := min(max(x-0.5, 0), 2)
		if i >= len(g.X)-3 {
			want = -9
		}
		if math.Abs(g.Values[i]-want) > 1e-12 {
			t.Errorf("at %v the value is %v, want %v", x, g.Values[i], want)
		}
	}
	if m := h.Draw(); m.High != 2 || !m.Hatched {
		t.Errorf("a slot with no rows set the scale, or is not hatched: %+v", m)
	}
}

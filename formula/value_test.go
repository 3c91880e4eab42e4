package formula

import (
	"math"
	"testing"
)

func TestPlainValuesAreThoseOfTheTape(t *testing.T) {
	texts := []string{"-x + y - 2*x/y", "x^y", "max(x, y) - 2*min(x, y)", "softplus(-900*x) + softplus(900*y) + sigmoid(-900*x)"}
	for name := range ofOne {
		texts = append(texts, name+"(x*y)")
	}
	for _, text := range texts {
		f, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		got, want := f.Root.Value(func(k int) float64 { return []float64{0.7, 1.9}[k] }), valueAt(t, text, 0.7, 1.9)
		if !(math.Abs(got-want) <= 1e-13*math.Abs(want)) {
			t.Errorf("%s is %v, and on the tape %v", text, got, want)
		}
	}
}

func TestWhichVariablesAreFactors(t *testing.T) {
	for text, want := range map[string]bool{
		"c": true, "c*x": true, "-(c*log(x))/(x+1)": true,
		"c+x": false, "c*c": false, "log(c)*x": false, "1/c": false, "c^2": false, "c/(x*c)": false,
	} {
		if f, err := Parse(text); err != nil || f.Root.HasFactor(0) != want {
			t.Errorf("%s: want %v (error %v)", text, want, err)
		}
	}
}

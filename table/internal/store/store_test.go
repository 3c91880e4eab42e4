package store

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestParseAgreesWithStrconv(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 50_000 {
		text := strconv.FormatFloat(r.NormFloat64()*math.Pow(10, float64(r.IntN(40)-20)), "feg"[r.IntN(3)], r.IntN(24)-1, 64)
		want, _ := strconv.ParseFloat(text, 64)
		if got, ok := Parse(text); !ok || math.Float64bits(got) != math.Float64bits(want) {
			t.Fatalf("Parse(%q) = %v, %v; want %v", text, got, ok, want)
		}
	}
}

func TestNotations(t *testing.T) {
	no := math.Inf(1)
	for text, want := range map[string][3]float64{ // Plain, Point, Comma
		"12": {12, 12, 12}, "1e3": {1e3, 1e3, 1e3}, "−2": {-2, -2, -2}, "1\u00a0500": {1500, 1500, 1500},
		"1.5": {1.5, 1.5, no}, "1,5": {no, no, 1.5}, "-1,5e2": {no, no, -150}, "1'500.5": {1500.5, 1500.5, no},
		"1,500": {no, 1500, 1.5}, "1.500": {1.5, 1.5, 1500}, "0,500": {no, no, 0.5},
		"1,234,567.5": {no, 1234567.5, no}, "-1.234,5": {no, no, -1234.5},
		"12,34,567": {no, 1234567, no}, "1,2,3": {no, no, no}, "1.2.3": {no, no, no}, "1.234.567": {no, no, 1234567}, "-,5": {no, no, -0.5},
		"": {no, no, no}, ".": {no, no, no}, "inf": {no, no, no}, "0x10": {no, no, no},
		"1_0": {no, no, no}, "1e": {no, no, no}, "1e999": {no, no, no},
	} {
		for n, want := range want {
			if got, ok := Notation(n).Parse(text); ok != (want != no) || ok && got != want {
				t.Errorf("notation %d reads %q as %v, %v; want %v", n, text, got, ok, want)
			}
		}
	}
}

func TestCodesKeepTheirSpelling(t *testing.T) {
	for notation, texts := range map[Notation][]string{
		Plain: {"250.1", "250.10", "007", "7", "+7", "7.", "7.0", "-0", "0", "12E3", "008.45", "V45", "12345678901234567891", "0.000010"},
		Comma: {"2,6", "2,60", "1.234", "1234", "1,2,3", "1.5"},
	} {
		c := Cells{Notation: notation}
		for _, text := range texts {
			c.Add(text)
		}
		keys := map[Key]bool{}
		for i, want := range texts {
			if got := c.Text(i); got != want || keys[c.Key(i)] {
				t.Errorf("%q came back as %q, or shares its key", want, got)
			}
			keys[c.Key(i)] = true
		}
	}
}

func TestMeasurementsNeedNoStrings(t *testing.T) {
	var c Cells
	for _, text := range []string{"1", "-2.50", "0.1234567890123456789", "1.000000000000000000e+00", "-.5", "NA"} {
		c.Add(text)
	}
	if c.Spellings.Len() > 0 {
		t.Errorf("kept strings for %q", c.Spellings.Text)
	}
}

package nadir_test

import (
	"slices"
	"testing"

	"github.com/nadir/nadir"
)

func TestLongIntegerLabelsKeepTheirDigits(t *testing.T) {
	const a, b = 1234567890123456789, 1234567890123456788
	x, y := [][]float64{{1}, {2}, {3}, {4}, {5}, {6}}, []int{a, a, b, a, b, b}
	model, err := nadir.FitRows(t.Context(), x, y, nadir.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got := model.Classes(); !slices.Equal(got, []string{"1234567890123456788", "1234567890123456789"}) {
		t.Errorf("got the classes %v", got)
	}
}

package matrix_test

import (
	"fmt"
	"log"
	"math"
	"reflect"
	"testing"

	"github.com/nadir/nadir/matrix"
)

func cells(m matrix.Matrix) [][]float64 {
	rows, cols := m.Dims()
	all := make([][]float64, rows)
	for i := range all {
		all[i] = make([]float64, cols)
		m.Row(i, func(j int, value float64) { all[i][j] = value })
	}
	return all
}

// identity is a matrix of a type that the package does not know.
type identity int

func (n identity) Dims() (rows, cols int)            { return int(n), int(n) }
func (identity) Row(i int, visit func(int, float64)) { visit(i, 1) }

func TestMalformedMatricesAreRefused(t *testing.T) {
	sparse := func(cols int, offsets []int64, indices ...int32) error {
		_, err := matrix.NewSparse(cols, offsets, indices, make([]float64, len(indices)))
		return err
	}
	dense := func(rows, cols, values int) error {
		_, err := matrix.NewDense(rows, cols, make([]float32, values))
		return err
	}
	for name, err := range map[string]error{
		"too few values":       dense(2, 3, 5),
		"negative dimensions":  dense(-2, -3, 6),
		"overflowing size":     dense(math.MaxInt/2+1, 4, 0),
		"no offsets":           sparse(3, nil),
		"offsets past the end": sparse(3, []int64{0, 5, 2}, 0, 1),
		"offsets fall short":   sparse(3, []int64{0, 1}, 0, 1),
		"column out of range":  sparse(3, []int64{0, 1}, 3),
		"negative column":      sparse(3, []int64{0, 1}, -1),
		"repeated column":      sparse(3, []int64{0, 2}, 1, 1),
	} {
		if err == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}

func TestCompactKeepsTheValuesAndChoosesTheStorage(t *testing.T) {
	for n, want := range map[identity]matrix.Matrix{3: &matrix.Dense[float64]{}, 9: &matrix.Sparse[float64]{}} {
		got := matrix.Compact(n)
		if reflect.TypeOf(got) != reflect.TypeOf(want) || !reflect.DeepEqual(cells(got), cells(n)) {
			t.Errorf("identity of %d became %T %v", n, got, cells(got))
		}
		if again := matrix.Compact(got); again != got {
			t.Errorf("%T was copied again", got)
		}
	}
}

func TestAViewOfAViewPointsAtTheBase(t *testing.T) {
	view := matrix.Select(matrix.Select(identity(4), []int{3, 1, 2}), []int{2, 0})
	if base, rows := view.Base(); base != identity(4) || !reflect.DeepEqual(rows, []int{2, 3}) {
		t.Errorf("rows %v of %v", rows, base)
	}
}

func ExampleSelect() {
	m, err := matrix.NewSparse(3, []int64{0, 1, 1, 3}, []int32{2, 0, 1}, []float32{5, 6, 7})
	if err != nil {
		log.Fatal(err)
	}
	last := matrix.Select(m, []int{2})
	last.Row(0, func(col int, value float64) { fmt.Println(col, value) })
	// Output:
	// 0 6
	// 1 7
}

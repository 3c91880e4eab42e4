package sparse

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func normals(random *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = random.NormFloat64()
	}
	return x
}

func randomShapes(random *rand.Rand, n int) []Shape {
	shapes := make([]Shape, random.IntN(n+1))
	for b := range shapes {
		shapes[b].Rows = 1 + random.IntN(3)
		for range random.IntN(4) { // runs of columns, which may overlap
			for first, k := random.IntN(n), random.IntN(4); k >= 0; k-- {
				shapes[b].Columns = append(shapes[b].Columns, int32((first+k)%n))
			}
		}
	}
	return shapes
}

func TestRandomPatternsAgreeWithDenseArithmetic(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for trial := range 60 {
		n := 1 + random.IntN(5*trial+1)
		shapes := randomShapes(random, n)
		most := []int{math.MaxInt, 12 * n}[trial%2]
		j, f, err := New(t.Context(), n, shapes, most, 4*n)
		if err != nil {
			t.Fatal(err)
		}
		gram := mat.NewSymDense(n, nil)
		for b, shape := range shapes {
			for i := range shape.Rows {
				values, row := normals(random, len(shape.Columns)), make([]float64, n)
				j.SetRow(b, i, shape.Columns, values)
				for k, column := range shape.Columns {
					row[column] += values[k]
				}
				gram.SymRankOne(gram, 1, mat.NewVecDense(n, row))
			}
		}
		v, w := normals(random, n), normals(random, n)
		var product mat.VecDense
		product.MulVec(gram, mat.NewVecDense(n, v))
		want := product.RawVector().Data
		if !floats.EqualApprox(j.Gram(v), want, 1e-11) || math.Abs(j.SquaredLength(v)-floats.Dot(v, want)) > 1e-9 ||
			math.Abs(j.Squares()[n/2]-gram.At(n/2, n/2)) > 1e-11 {
			t.Errorf("trial %d: a product is wrong", trial)
		}
		if !f.Update(t.Context(), slices.Repeat([]float64{0.5}, n)) {
			t.Fatalf("trial %d has no factor", trial)
		}
		floats.AddScaled(want, 0.5, v)
		if f.Complete && !floats.EqualApprox(f.Solve(want), v, 1e-10) || !f.Complete && most == math.MaxInt {
			t.Errorf("trial %d: the solution is wrong", trial)
		}
		// Even a preconditioner must be symmetric and positive definite.
		if math.Abs(floats.Dot(w, f.Solve(v))-floats.Dot(v, f.Solve(w))) > 1e-9 || floats.Dot(v, f.Solve(v)) <= 0 {
			t.Errorf("trial %d: the inverse is not symmetric and positive", trial)
		}
	}
}

func TestTheOrderKeepsTheFactorSparse(t *testing.T) {
	const side = 60
	const n = side * side
	var star, grid, tangle []Shape
	random := rand.New(rand.NewPCG(2, 2))
	for i := range int32(n) {
		star = append(star, Shape{1, []int32{0, i}})
		grid = append(grid, Shape{1, []int32{i, min(i+side, n-side+i%side)}}, Shape{1, []int32{i, min(i+1, i-i%side+side-1)}})
		tangle = append(tangle, Shape{1, []int32{i, random.Int32N(n), random.Int32N(n)}})
	}
	// In their own order they would have n/2, 60 and several hundred entries for each column.
	for name, c := range map[string]struct {
		shapes   []Shape
		entries  int
		complete bool
	}{"star": {star, 2 * n, true}, "grid": {grid, 25 * n, true}, "tangle": {tangle, 6 * n, false}} {
		_, f, err := New(t.Context(), n, c.shapes, 40*n, 5*n)
		entries := 0
		for _, node := range f.supernodes {
			entries += len(node.Data)
		}
		if err != nil || entries > c.entries || f.Complete != c.complete {
			t.Errorf("%s has %d entries for each column, and complete is %v; %v", name, entries/n, f.Complete, err)
		}
	}
}

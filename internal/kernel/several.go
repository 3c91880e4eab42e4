package kernel

import "slices"

// groupSize is how many vectors are read side by side. From memory that is about twice as fast as one after another.
const groupSize = 4

// Dots sets c[i,k] to vector i times row k of b.
func Dots(c Mat[float64], vectors [][]float64, b Mat[float64]) {
	require(b.valid() && c.is(len(vectors), b.Rows) && allOfLength(vectors, b.Cols), "Dots")
	i := 0
	for ; i < inGroups(vectors, b.Cols) && !b.empty(); i += groupSize {
		for k, rows := range chunks(b.Rows, max(maxCall/b.Cols/3*3, 3)) {
			fourDotsAsm(c.at(i, k), c.strideBytes(), &vectors[i], b.at(k, 0), b.strideBytes(), rows, b.Cols)
		}
	}
	for ; i < len(vectors); i++ {
		for k := range b.Rows {
			c.Row(i)[k] = Dot(vectors[i], b.Row(k))
		}
	}
}

// Axpys adds to y each vector times its multiple.
func Axpys(multiples []float64, vectors [][]float64, y []float64) {
	require(len(multiples) == len(vectors) && allOfLength(vectors, len(y)), "Axpys")
	i := 0
	for ; i < inGroups(vectors, len(y)); i += groupSize {
		fourAxpysAsm(&multiples[i], &vectors[i], &y[0], len(y))
	}
	for ; i < len(vectors); i++ {
		Axpy(multiples[i], vectors[i], y)
	}
}

// inGroups counts the vectors, of length n, that the assembly takes. Long ones stream well enough alone.
func inGroups(vectors [][]float64, n int) int {
	if active < tierAVX2 || n == 0 || n > maxCall {
		return 0
	}
	return len(vectors) / groupSize * groupSize
}

func allOfLength(vectors [][]float64, n int) bool {
	return !slices.ContainsFunc(vectors, func(v []float64) bool { return len(v) != n })
}

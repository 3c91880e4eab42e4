package kernel

import "slices"

const convertChunk = 1024

var (
	convertShift = slices.Repeat([]float64{1e-30}, convertChunk)
	convertScale = slices.Repeat([]float64{1}, convertChunk)
)

// Convert sets dst to src in another precision. It takes off 1e-30, which
// keeps float32 clear of the subnormal numbers that slow some processors a hundredfold.
func Convert[T, S Float](dst []T, src []S) {
	require(len(dst) == len(src), "Convert")
	only := [1]int{}
	for i, n := range chunks(len(src), convertChunk) {
		Pack(Wrap(1, n, dst[i:]), Wrap(1, n, src[i:]), only[:], nil, convertShift[:n], convertScale[:n], nil)
	}
}

package kernel

// widestStrip is the most vectors of a row that the assembly holds in registers.
const widestStrip = 8

var vectorBytes = [...]int{tierNEON: 16, tierAVX2: 32, tierAVX512: 64}

// A product adds sign·A·b to c, where A[i,k] = a[i*aRowStep+k*aColStep]. No operand is empty.
type product[T Float] struct {
	c, b               Mat[T]
	a                  []T
	aRowStep, aColStep int
	sign               T
	overwrite          bool // c is set, not added to; sign is 1
	upper              bool // c matters only on and above its diagonal
	streaming          bool // b is not in cache
}

// A block of A stays in the second-level cache while the strips of b, each in
// the first, go past it. 24 is a multiple of every tile's height.
const (
	blockDepth = 128
	blockRows  = 8 * 24
)

func (p *product[T]) run() {
	limit := blockDepth
	if p.aColStep > 1 { // each step through a transpose takes a cache line of its own
		limit /= 2
	}
	depth := evenly(p.b.Rows, limit)
	for k := 0; k < p.b.Rows; k += depth {
		for i := 0; i < p.c.Rows; i += blockRows {
			p.block(i, k, min(blockRows, p.c.Rows-i), min(depth, p.b.Rows-k))
		}
	}
}

// block applies the rows×depth block of A at (i, k).
func (p *product[T]) block(i, k, rows, depth int) {
	j := 0
	if p.upper {
		j = i
	}
	for j < p.c.Cols {
		cols, height := nextStrip[T](p.c.Cols-j, stripVectors(rows)), rows
		if p.upper {
			height = min(rows, j+cols-i)
		}
		p.strip(i, j, k, height, cols, depth)
		j += cols
	}
}

// strip updates the rows×cols block of c at (i, j), from depth rows of b that start at k.
func (p *product[T]) strip(i, j, k, rows, cols, depth int) {
	size := sizeOf[T]()
	c, a, b := untyped(&p.c.Data[i*p.c.Stride+j]), untyped(&p.a[i*p.aRowStep+k*p.aColStep]), untyped(&p.b.Data[k*p.b.Stride+j])
	add := k > 0 || !p.overwrite
	cStride, aRowStride, aColStride, bStride := p.c.Stride*size, p.aRowStep*size, p.aColStep*size, p.b.Stride*size
	switch stream := p.streaming && active >= tierAVX2 && cols*size == stripVectors(2)*vectorBytes[active]; {
	case stream && size == 4:
		stream32Asm(c, cStride, a, aRowStride, aColStride, b, bStride, rows, depth, cols, add, float32(p.sign))
	case stream:
		stream64Asm(c, cStride, a, aRowStride, aColStride, b, bStride, rows, depth, cols, add, float64(p.sign))
	case size == 4:
		strip32Asm(c, cStride, a, aRowStride, aColStride, b, bStride, rows, depth, cols, add, float32(p.sign))
	default:
		strip64Asm(c, cStride, a, aRowStride, aColStride, b, bStride, rows, depth, cols, add, float64(p.sign))
	}
}

// stripVectors is the width that leaves registers for a tile of several rows, if there are several.
func stripVectors(rows int) int {
	switch {
	case rows == 1:
		return widestStrip
	case active == tierAVX2:
		return 3
	}
	return 4
}

// nextStrip returns how many of n columns to take next: so many vectors, but the
// last two strips share evenly, as a narrow one leaves the multipliers waiting.
func nextStrip[T Float](n, vectors int) int {
	lanes := vectorBytes[active] / sizeOf[T]()
	switch {
	case n <= vectors*lanes:
		return n
	case n < 2*vectors*lanes:
		return ceilDiv(n, 2*lanes) * lanes
	}
	return vectors * lanes
}

// evenly returns the size of the fewest equal chunks of n that are no larger than limit.
func evenly(n, limit int) int { return ceilDiv(n, ceilDiv(n, limit)) }

func ceilDiv(a, b int) int { return (a + b - 1) / b }

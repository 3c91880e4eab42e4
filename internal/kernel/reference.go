package kernel

import "math"

// The plain Go tier: what the assembly is tested against, and what runs where
// there is none. The exported functions have checked the shapes.

func dotGo[T Float](x, y []T) (sum T) {
	y = y[:len(x)]
	for i, v := range x {
		sum += v * y[i]
	}
	return sum
}

func axpyGo[T Float](a T, x, y []T) {
	y = y[:len(x)]
	for i, v := range x {
		y[i] += a * v
	}
}

func scaleGo(a float64, x []float64) {
	for i := range x {
		x[i] *= a
	}
}

func timesGo(dst, x, y []float64) {
	for i := range dst {
		dst[i] = x[i] * y[i]
	}
}

func excessGo(dst, x, y, unit []float64, weight, margin float64) {
	for i := range dst {
		dst[i] = math.Abs(x[i]-y[i]) - margin - weight*unit[i]
	}
}

func expGo(dst, x []float64) {
	for i, v := range x {
		if v > 709 { // on amd64, math.Exp overflows a little early
			dst[i] = math.Expm1(v)
		} else {
			dst[i] = math.Exp(v)
		}
	}
}

func logGo(dst, x []float64) {
	for i, v := range x {
		if v < 0x1p-1022 { // on amd64, math.Log is wrong for subnormals
			dst[i] = math.Log(v*0x1p54) - 54*math.Ln2
		} else {
			dst[i] = math.Log(v)
		}
	}
}

func softplusGo(value, sigmoid, t []float64) {
	for i, v := range t {
		e := math.Exp(-math.Abs(v))
		value[i] = max(v, 0) + math.Log1p(e)
		if v < 0 {
			sigmoid[i] = e / (1 + e)
		} else {
			sigmoid[i] = 1 / (1 + e)
		}
	}
}

func subtractLargestGo(z Mat[float64], largest []float64) {
	for i := range largest {
		row := z.Row(i)
		largest[i] = math.Inf(-1)
		for _, v := range row {
			largest[i] = max(largest[i], v)
		}
		for j := range row {
			row[j] -= largest[i]
		}
	}
}

func normaliseGo(z Mat[float64], sums []float64) {
	for i := range sums {
		sum := 0.0
		for _, v := range z.Row(i) {
			sum += v
		}
		sums[i] = sum
		scaleGo(1/sum, z.Row(i))
	}
}

func scaleRowsGo(z Mat[float64], factor []float64) {
	for i, f := range factor {
		scaleGo(f, z.Row(i))
	}
}

func softmaxTangentGo(u, p Mat[float64], mean []float64) {
	for i := range mean {
		row := u.Row(i)
		mean[i] = dotGo(p.Row(i), row)
		for j, probability := range p.Row(i) {
			row[j] = probability * (row[j] - mean[i])
		}
	}
}

func packGo[T, S Float](dst Mat[T], src Mat[S], rows []int, fill, shift, scale, factor []float64) {
	for i, row := range rows {
		out, f := dst.Row(i), 1.0
		if factor != nil {
			f = factor[i]
		}
		for j, s := range src.Row(row) {
			v := float64(s)
			if fill != nil && math.IsNaN(v) {
				v = fill[j]
			}
			out[j] = T((v - shift[j]) * scale[j] * f)
		}
	}
}

func mulInPlaceGo[S Float](c []float64, a InPlace[S], b []float64) {
	for i, row := range a.Rows {
		sum := 0.0
		for j, v := range a.Src.Row(row) {
			sum += (float64(v) - a.Shift[j]) * a.Scale[j] * b[j]
		}
		c[i] = sum
	}
}

func addMulTInPlaceGo[S Float](c []float64, a InPlace[S], b []float64) {
	for i, row := range a.Rows {
		multiple := b[i]
		for j, v := range a.Src.Row(row) {
			c[j] += (float64(v) - a.Shift[j]) * a.Scale[j] * multiple
		}
	}
}

func addMomentsInPlaceGo[S Float](c []float64, a InPlace[S], weights []float64) {
	sums, squares := c[:a.Src.Cols], c[a.Src.Cols:]
	for i, row := range a.Rows {
		weight := weights[i]
		for j, v := range a.Src.Row(row) {
			x := float64(v) - a.Shift[j]
			sums[j] += weight * x
			squares[j] += weight * x * x
		}
	}
}

func mulGo[T Float](c, a, b Mat[T]) {
	for i := range a.Rows {
		out := c.Row(i)
		if b.isVector() {
			out[0] = dotGo(a.Row(i), b.Data)
			continue
		}
		clear(out)
		for k, v := range a.Row(i) {
			axpyGo(v, b.Row(k), out)
		}
	}
}

func addMulTGo[T Float](c, a, b Mat[T], sign T) {
	for k := range a.Rows {
		if c.isVector() {
			axpyGo(sign*b.Row(k)[0], a.Row(k), c.Data)
			continue
		}
		for i, v := range a.Row(k) {
			axpyGo(sign*v, b.Row(k), c.Row(i))
		}
	}
}

func addGramGo[T Float](c, a Mat[T], sign T) {
	for i := range a.Cols {
		for k := range a.Rows {
			row := a.Row(k)[i:]
			axpyGo(sign*row[0], row, c.Row(i)[i:])
		}
	}
}

func sparseMulGo(c Mat[float64], a SparseRows, b Mat[float64]) {
	for i, start := range a.Starts {
		out := c.Row(i)
		if b.isVector() {
			out[0] = Gather(a.Indices[start:a.Ends[i]], a.Values[start:], b.Data)
			continue
		}
		clear(out)
		for e := start; e < a.Ends[i]; e++ {
			axpyGo(a.Values[e], b.Row(int(a.Indices[e])), out)
		}
	}
}

func sparseAddMulTGo(c Mat[float64], a SparseRows, b Mat[float64]) {
	for i, start := range a.Starts {
		if c.isVector() {
			Scatter(*b.at(i, 0), a.Indices[start:a.Ends[i]], a.Values[start:], c.Data)
			continue
		}
		for e := start; e < a.Ends[i]; e++ {
			axpyGo(a.Values[e], b.Row(i), c.Row(int(a.Indices[e])))
		}
	}
}

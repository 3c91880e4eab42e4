package kernel

import "math"

// An AdamStep moves x by −Rate·first/(√second + Tiny), after the running means
// first and second have taken in g = Gain·grad + Ridge·x and its square.
type AdamStep struct{ Gain, Ridge, Beta1, Beta2, Rate, Tiny float64 }

// Subnormal numbers slow some processors a hundredfold, and a value that decays at every step would become one.
const (
	adamFloor = 1e-100 // added to each gradient
	flush     = 0x1p-10
)

// Apply takes the step.
func (s AdamStep) Apply(x, grad, first, second []float64) {
	require(len(grad) == len(x) && len(first) == len(x) && len(second) == len(x), "AdamStep")
	if active < tierAVX2 {
		s.applyGo(x, grad, first, second)
		return
	}
	for i, n := range chunks(len(x), maxCall) {
		adamAsm(&x[i], &grad[i], &first[i], &second[i], n, s.Gain, s.Ridge, adamFloor, 1-s.Beta1, 1-s.Beta2, s.Rate, s.Tiny)
	}
}

func (s AdamStep) applyGo(x, grad, first, second []float64) {
	for i := range x {
		g := s.Gain*grad[i] + adamFloor + s.Ridge*x[i]
		first[i] += (1 - s.Beta1) * (g - first[i])
		second[i] += (1 - s.Beta2) * (g*g - second[i])
		x[i] -= s.Rate * first[i] / (math.Sqrt(second[i]) + s.Tiny)
	}
}

// ToSingle rounds x to float32, and to a multiple of about 10⁻¹⁹ so that no result is subnormal.
func ToSingle(dst []float32, x []float64) {
	require(len(dst) == len(x), "ToSingle")
	if active < tierAVX2 {
		narrowGo(dst, x)
		return
	}
	for i, n := range chunks(len(x), maxCall) {
		narrowAsm(&dst[i], &x[i], n, flush)
	}
}

func narrowGo(dst []float32, x []float64) {
	for i, v := range x {
		dst[i] = float32(v + flush - flush)
	}
}

// AddSingle adds x to sum.
func AddSingle(sum []float64, x []float32) {
	require(len(sum) == len(x), "AddSingle")
	if active < tierAVX2 {
		addGo(sum, x)
		return
	}
	for i, n := range chunks(len(x), maxCall) {
		addWideAsm(&sum[i], &x[i], n)
	}
}

// Add adds x to sum.
func Add[T Float](sum, x []T) {
	require(len(sum) == len(x), "Add")
	if active < tierAVX2 {
		addGo(sum, x)
		return
	}
	for i, n := range chunks(len(x), maxCall) {
		if sizeOf[T]() == 4 {
			add32Asm(as[float32](&sum[i]), as[float32](&x[i]), n)
		} else {
			axpyAsm(1, as[float64](&x[i]), as[float64](&sum[i]), n)
		}
	}
}

func addGo[T, S Float](sum []T, x []S) {
	for i, v := range x {
		sum[i] += T(v)
	}
}

// as is for a pointer whose type is known to be *S.
func as[S, T Float](p *T) *S { return any(p).(*S) }

// Rectify replaces x[i] by max(x[i], 0). NaN stays NaN.
func Rectify[T Float](x []T) {
	if active < tierAVX2 || sizeOf[T]() != 4 {
		rectifyGo(x)
		return
	}
	for i, n := range chunks(len(x), maxCall) {
		rectify32Asm(as[float32](&x[i]), n)
	}
}

func rectifyGo[T Float](x []T) {
	for i, v := range x {
		x[i] = max(v, 0)
	}
}

// Gate sets dst[i] to u[i] where a[i] is positive, and elsewhere to zero. It allows dst to be u.
func Gate[T Float](dst, u, a []T) {
	require(len(dst) == len(a) && len(u) == len(a), "Gate")
	if active < tierAVX2 || sizeOf[T]() != 4 {
		gateGo(dst, u, a)
		return
	}
	for i, n := range chunks(len(a), maxCall) {
		gate32Asm(as[float32](&dst[i]), as[float32](&u[i]), as[float32](&a[i]), n)
	}
}

func gateGo[T Float](dst, u, a []T) {
	for i, v := range a {
		choices := [2]T{0, u[i]} // a branch would be mispredicted half the time
		dst[i] = choices[Bit(v > 0)]
	}
}

// Sigmoid replaces x[i] by 1/(1 + exp(−x[i])). In float32 it may stop falling at 10⁻¹⁸.
func Sigmoid[T Float](x []T) { logistic(x, 1, 0) }

// Tanh replaces x[i] by its hyperbolic tangent, with a small absolute error but not always a small relative one.
func Tanh[T Float](x []T) { logistic(x, 2, 1) }

// logistic replaces x by k/(1 + exp(−kx)) − drop.
func logistic[T Float](x []T, k, drop float64) {
	if active >= tierAVX2 && sizeOf[T]() == 4 {
		for i, n := range chunks(len(x), maxCall) {
			logistic32Asm(as[float32](&x[i]), n, float32(k), float32(drop))
		}
		return
	}
	var e [256]float64
	for first, n := range chunks(len(x), len(e)) {
		part := x[first : first+n]
		for i, v := range part {
			e[i] = -k * float64(v)
		}
		Exp(e[:n], e[:n])
		for i := range part {
			part[i] = T(k/(1+e[i]) - drop)
		}
	}
}

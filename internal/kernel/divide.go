package kernel

// Divide cuts [0, n) into ranges for [Parallel], as many as so many values in all are worth.
func Divide(n, values int, work func(from, to int)) {
	const perTask = 1 << 14
	parts := min(n, 1+values/perTask)
	Parallel(parts, func(i int) { work(i*n/parts, (i+1)*n/parts) })
}

package main

// peakKernels measure the processor, for the benchmarks.
var peakKernels = []kernel{{"peak", "operations int", "", 8, peak}}

// peak does about so many float64 operations, as multiply-adds that wait for nothing.
func peak(m *machine) {
	const independent, turns = 12, 4
	sums, zero := m.zeros(independent), m.zeros(1)

	m.repeat(m.parameter("operations"), 2*m.lanes()*independent*turns, func() {
		for range turns {
			m.multiplyAdd(sums, zero, zero)
		}
	})
}

package optimize

import "math"

// A trail records how fast a run gains as it gets further from its start. On the way to a minimum the gains grow
// with the distance until it is nearly there. On an asymptote they fade, stretch after stretch, until rounding ends the run.
type trail struct {
	distance, gain float64 // at the end of the last stretch, and since then

	// These describe the stretches since the gains last grew.
	from, first, least float64 // where they began, and their rates of gain
	lows               int     // how many had the least rate so far
}

// extend adds a step that gained so much, and ended at this distance from the start. A gain below noise may be no gain at all.
func (t *trail) extend(distance, gain, noise float64) {
	const stretch, growth = 1.4, 10
	if t.gain += gain; distance <= stretch*t.distance {
		return
	}
	switch rate := math.Abs(t.gain) / math.Log(distance/t.distance); {
	case rate > growth*t.least && math.Abs(t.gain) > noise:
		t.from, t.first, t.least, t.lows = distance, rate, rate, 0
	case rate < t.least:
		t.least, t.lows = rate, t.lows+1
	}
	t.distance, t.gain = distance, 0
}

// fades reports whether the gains have shrunk as on exp(−x), or else far beyond the size of the start, as on 1/x.
func (t *trail) fades(size float64) bool {
	const fewestLows, deep, far = 4, 1e-12, 100
	return t.lows >= fewestLows && (t.least < deep*t.first || t.distance > far*max(t.from, size))
}

package kernel

import "math"

// NotFinite reports whether v is NaN or infinite.
func NotFinite(v float64) bool { return !(math.Abs(v) <= math.MaxFloat64) }

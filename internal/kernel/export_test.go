package kernel

// Peak does so many float64 operations as fast as the processor can, or reports that this tier cannot.
func Peak(operations int) (ok bool) {
	if active < tierAVX2 {
		return false
	}
	peakAsm(operations)
	return true
}

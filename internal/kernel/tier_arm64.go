//go:build !noasm

package kernel

// Every arm64 processor that Go runs on has NEON.
func tiers() []tier { return []tier{tierGo, tierNEON} }

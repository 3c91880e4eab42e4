//go:build !(amd64 || arm64) || noasm

package kernel

func tiers() []tier { return []tier{tierGo} }

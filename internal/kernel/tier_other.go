//go:build !amd64 || noasm

package kernel

func bestTier() tier { return tierGo }

//go:build !noasm

package kernel

import "golang.org/x/sys/cpu"

func bestTier() tier {
	switch x86 := &cpu.X86; {
	case !x86.HasAVX2 || !x86.HasFMA:
		return tierGo
	case x86.HasAVX512F && x86.HasAVX512DQ && x86.HasAVX512VL:
		return tierAVX512
	}
	return tierAVX2
}

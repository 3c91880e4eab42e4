//go:build !noasm

package kernel

import "golang.org/x/sys/cpu"

func tiers() []tier {
	switch x86 := &cpu.X86; {
	case !x86.HasAVX2 || !x86.HasFMA:
		return []tier{tierGo}
	case x86.HasAVX512F && x86.HasAVX512DQ && x86.HasAVX512VL:
		return []tier{tierGo, tierAVX2, tierAVX512}
	}
	return []tier{tierGo, tierAVX2}
}

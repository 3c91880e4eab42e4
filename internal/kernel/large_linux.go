package kernel

import "golang.org/x/sys/unix"

// adviseHugePages relies on Go starting a large allocation on a page. A refusal only costs speed.
func adviseHugePages(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) }

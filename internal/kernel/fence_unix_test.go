//go:build linux || darwin

package kernel

import (
	"os"
	"syscall"
	"testing"
	"unsafe"
)

// fenced returns n elements that end at, or else begin at, a page that faults when touched.
func fenced[T any](t *testing.T, n int, atEnd bool) (memory []T, free func()) {
	t.Helper()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	page, bytes := os.Getpagesize(), n*int(unsafe.Sizeof(*new(T)))
	open := ceilDiv(bytes, page) * page
	mapping, err := syscall.Mmap(-1, 0, open+2*page, syscall.PROT_NONE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	must(err)
	must(syscall.Mprotect(mapping[page:page+open], syscall.PROT_READ|syscall.PROT_WRITE))
	start := page
	if atEnd {
		start += open - bytes
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&mapping[start])), n), func() { must(syscall.Munmap(mapping)) }
}

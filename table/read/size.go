package read

import (
	"context"
	"os"

	"golang.org/x/sys/cpu"

	"github.com/nadir/nadir/table/internal/packed"
)

// Unmapped returns the size on disk of those files that reading would bring onto
// the heap. It passes over pipes, and over faults, which reading reports.
func Unmapped(ctx context.Context, paths []string) (size int64) {
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() || path == "-" {
			continue
		}
		_ = withInput(ctx, path, nil, func(in *input) error {
			if !in.startsWith(packed.Magic) && !holdsFloatRows(in) {
				size += info.Size()
			}
			return nil
		})
	}
	return size
}

// holdsFloatRows reports whether the input is a .npy file that can be used where it lies.
func holdsFloatRows(in *input) bool {
	if in.file == nil || !in.startsWith(npyMagic) {
		return false
	}
	header, _, err := readNPYHeader(in)
	if err != nil {
		return false
	}
	a, err := describe(header)
	return err == nil && a.kind == 'f' && a.size >= 4 && !a.fortran && a.bigEndian == cpu.IsBigEndian
}

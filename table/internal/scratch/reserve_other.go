//go:build !linux

package scratch

import "os"

func reserve(file *os.File, size int64) error { return fillWithZeros(file, size) }

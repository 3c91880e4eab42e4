package scratch

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func reserve(file *os.File, size int64) error {
	err := unix.Fallocate(int(file.Fd()), 0, 0, size)
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, unix.EINTR) {
		return fillWithZeros(file, size)
	}
	return err
}

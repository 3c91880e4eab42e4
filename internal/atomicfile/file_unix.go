//go:build !windows

package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

type pendingFile = renameio.PendingFile

func newPendingFile(path string) (*pendingFile, error) {
	file, err := renameio.NewPendingFile(path,
		renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return nil, err
	}
	// The permissions are meant for the old owner and group. Only root may set the first, and a member the second.
	if info, err := os.Stat(path); err == nil {
		if old, ok := info.Sys().(*syscall.Stat_t); ok {
			_, _ = file.Chown(-1, int(old.Gid)), file.Chown(int(old.Uid), -1)
		}
	}
	return file, nil
}

// openStream shares a descriptor of this process, since one that was opened anew would write over the other's bytes.
func openStream(path string) (*os.File, error) {
	descriptor, ok := ownDescriptor(path)
	if !ok {
		return os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	}
	shared, err := unix.FcntlInt(descriptor, unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(shared), path), nil
}

// checkStream opens nothing, because the reader of a pipe would take the closing for the end.
func checkStream(path string) error {
	descriptor, ok := ownDescriptor(path)
	if !ok {
		return unix.Access(path, unix.W_OK)
	}
	flags, err := unix.FcntlInt(descriptor, unix.F_GETFL, 0)
	if err != nil || flags&unix.O_ACCMODE == unix.O_RDONLY {
		return errors.New("it is not open for writing")
	}
	return nil
}

func ownDescriptor(path string) (descriptor uintptr, ok bool) {
	match := descriptorName.FindStringSubmatch(path)
	if match == nil || match[1] != "" && match[1] != strconv.Itoa(os.Getpid()) {
		return 0, false
	}
	number, err := strconv.ParseUint(match[2], 10, 31)
	return uintptr(number), err == nil
}

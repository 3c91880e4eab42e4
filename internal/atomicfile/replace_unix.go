//go:build !windows

package atomicfile

import (
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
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

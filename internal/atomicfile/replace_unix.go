//go:build !windows

package atomicfile

import (
	"path/filepath"

	"github.com/google/renameio/v2"
)

func replace(path string, contents []byte) error {
	return renameio.WriteFile(path, contents, 0o666, renameio.WithTempDir(filepath.Dir(path)))
}

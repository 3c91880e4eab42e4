// Package atomicfile writes files that are never seen half written.
package atomicfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write gives the file at path all that write produces, or else leaves it as it was.
func Write(path string, write func(io.Writer) error) error {
	var contents bytes.Buffer
	if err := write(&contents); err != nil {
		return err
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = replace(path, contents.Bytes())
	case err != nil:
	case !info.Mode().IsRegular(): // a rename would put a file in the place of /dev/null or a pipe
		err = os.WriteFile(path, contents.Bytes(), 0o666)
	default:
		var linked string // and in the place of a link
		if linked, err = filepath.EvalSymlinks(path); err == nil {
			err = replace(linked, contents.Bytes())
		}
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

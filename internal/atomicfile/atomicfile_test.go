//go:build unix

package atomicfile_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/nadir/nadir/internal/atomicfile"
)

func TestAFileIsReplacedWholeOrNotAtAll(t *testing.T) {
	folder := t.TempDir()
	path, link := filepath.Join(folder, "file"), filepath.Join(folder, "link")
	if err := errors.Join(os.WriteFile(path, []byte("old"), 0o600), os.Symlink(path, link)); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		failure error
		want    string
	}{{errors.New("broken"), "old"}, {nil, "new"}} {
		err := atomicfile.Write(link, func(w io.Writer) error {
			_, err := io.WriteString(w, "new")
			return errors.Join(err, step.failure)
		})
		contents, _ := os.ReadFile(path)
		info, _ := os.Stat(path)
		files, _ := os.ReadDir(folder)
		if !errors.Is(err, step.failure) || string(contents) != step.want || info.Mode().Perm() != 0o600 || len(files) != 2 {
			t.Errorf("got %v and %q with mode %v, among %v", err, contents, info.Mode(), files)
		}
	}
}

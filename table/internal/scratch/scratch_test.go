package scratch

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func TestMemoryStaysOffTheHeapAndLeavesNoFile(t *testing.T) {
	directory := t.TempDir()
	t.Setenv("TMPDIR", directory)
	space, content := Near(filepath.Join(directory, "data")), bytes.Repeat([]byte("abc"), 8*small)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	values, err := Make[float64](space, 4*small)
	if err != nil || len(values) != 4*small || values[len(values)-1] != 0 {
		t.Fatal(len(values), err)
	}
	if copied, err := space.ReadAll(bytes.NewReader(content)); err != nil || !bytes.Equal(copied, content) {
		t.Fatal(len(copied), err)
	}
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 10*small {
		t.Errorf("took %d bytes of the heap", after.TotalAlloc-before.TotalAlloc)
	}
	if err := space.Release(); err != nil {
		t.Fatal(err)
	}
	if left, err := os.ReadDir(directory); err != nil || len(left) > 0 {
		t.Error(left, err)
	}
}

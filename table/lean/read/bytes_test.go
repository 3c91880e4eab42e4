package read

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestBytesAreReadAsTheirFileIs(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.*")
	read := 0
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		want, refusal := File(t.Context(), path, Options{})
		got, err := Bytes(t.Context(), path, content, Options{})
		if (err == nil) != (refusal == nil) || err != nil && !strings.HasPrefix(err.Error(), path) {
			t.Errorf("%s: got %v, want %v", path, err, refusal)
		} else if err == nil {
			clear(content)
			gotRows, gotKinds := meaning(got)
			wantRows, wantKinds := meaning(want)
			if read++; !slices.Equal(gotRows, wantRows) || gotKinds != wantKinds || got.Where(0) != want.Where(0) {
				t.Errorf("%s: got %.300q, want %.300q", path, gotRows, wantRows)
			}
		}
	}
	if read == 0 {
		t.Error("there are no samples")
	}
}

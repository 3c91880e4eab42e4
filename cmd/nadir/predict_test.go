package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/table/read"
)

func TestAColumnIsEmptyOnlyIfEveryBatchOfItsFileIs(t *testing.T) {
	write := func(rows string) string {
		path := filepath.Join(t.TempDir(), "rows.csv")
		if err := os.WriteFile(path, []byte("x,y\n"+rows), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	filled, blank := strings.Repeat("1,1.5\n2,2.5\n3,4.5\n", 20), strings.Repeat(",1\n", 20_000)
	data, err := read.File(t.Context(), write(filled), read.Options{})
	if err != nil {
		t.Fatal(err)
	}
	model, err := nadir.Fit(t.Context(), data, nadir.Options{Target: "y", Model: "linear", L2: new(0.1)})
	if err != nil {
		t.Fatal(err)
	}
	for rows, refused := range map[string]bool{blank: true, blank + filled: false, filled + blank: false} {
		notes, err := predictFile(t.Context(), model, write(rows), read.Options{}, &predictionWriter{out: newTableWriter(io.Discard, "-")})
		if (err != nil) != refused || len(notes) != 1 || notes[0].Cells != 20_000 {
			t.Errorf("got %v and the notes %v, for a file that starts %.20q", err, notes, rows)
		}
	}
}

package main

import (
	"strings"
	"testing"
)

func TestJSONHasNoControlCodes(t *testing.T) {
	var out strings.Builder
	if err := newConsole(&out, nil).printJSON("é\x1b\x7f\u009b\u202e"); err != nil {
		t.Fatal(err)
	}
	if want := `"é\u001b\u007f\u009b\u202e"` + "\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/nadir/nadir/option"
)

// The rest of serve is tested through the Python package.

func TestAMessageKeepsItsFlagsApartFromTheUsersText(t *testing.T) {
	err := usageError(errors.Join(fmt.Errorf("--rule takes best, not %q", `a" --l2`), option.Errorf("use %s or -o", option.NoPenalty)))
	want := message{"", "--rule", ` takes best, not "a\" --l2"` + "\nuse ", "--penalty none", " or ", "-o", ""}
	if got := messageOf(option.TextOf(err)); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestServeEndsWithItsInputAndRefusesText(t *testing.T) {
	for input, refused := range map[string]bool{"": false, "\x09\x00\x00\x00\x00\x00\x00\x00{}": false, "what is this?\n": true} {
		if err := new(serveCommand).serve(t.Context(), strings.NewReader(input), io.Discard); (err != nil) != refused {
			t.Errorf("%q gave %v", input, err)
		}
	}
}

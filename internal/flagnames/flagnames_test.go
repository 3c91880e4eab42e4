package flagnames_test

import (
	"fmt"
	"go/scanner"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nadir/nadir/internal/flagnames"
)

func ExampleIn() {
	fmt.Println(flagnames.In("give it with Options.L2, or use Options.L2 of 0; see read.Options.Sheet"))
	// Output: give it with --l2, or use --penalty none; see --sheet
}

func TestTheLibrarysErrorsNameFieldsThatHaveFlags(t *testing.T) {
	namesFlag := regexp.MustCompile(`(errors\.New|fmt\.Errorf).*[" ]--[a-z].*`)
	reworded := 0
	for _, name := range libraryFiles() {
		source, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, line := range namesFlag.FindAll(source, -1) {
			t.Errorf("%s: an error names a flag, where it should name the field: %s", name, line)
		}
		for _, text := range stringsIn(source) {
			if strings.Contains(flagnames.In(text), "Options.") {
				t.Errorf("%s: there is no flag for %s", name, text)
			} else if flagnames.In(text) != text {
				reworded++
			}
		}
	}
	if reworded == 0 {
		t.Error("no message was found")
	}
}

func libraryFiles() (names []string) {
	for _, folder := range []string{".", "table", "table/read", "table/internal/store"} {
		some, _ := filepath.Glob(filepath.Join("../..", folder, "*.go"))
		names = append(names, some...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "_test.go") })
}

func stringsIn(source []byte) (literals []string) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, 0)
	for _, kind, text := s.Scan(); kind != token.EOF; _, kind, text = s.Scan() {
		if kind == token.STRING {
			literals = append(literals, text)
		}
	}
	return literals
}

package option_test

import (
	"errors"
	"fmt"
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/option"
)

func ExampleTextOf() {
	err := fmt.Errorf("fitting: %w", option.Errorf("name %q in %s", "Options.L2", option.Drop))
	text := option.TextOf(err)
	fmt.Println(text)
	fmt.Println(text.WithFlags())
	fmt.Println(text.Spell(func(n option.Name) string { return map[option.Name]string{option.Drop: "drop="}[n] }))
	// Output:
	// fitting: name "Options.L2" in Options.Drop
	// fitting: name "Options.L2" in --drop
	// fitting: name "Options.L2" in drop=
}

func TestSprintfWritesWhatFmtDoes(t *testing.T) {
	const format = "%s 100%% %q, %.3g|%-4d|%+v %s%v"
	args := []any{"%s", "a\tb", 1.0 / 3, 7, []int{1}, option.L2, fs.ErrExist}
	if got, want := option.Sprintf(format, args...).String(), fmt.Sprintf(format, args...); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// tangled has the spelling of an option in a user's text at every level.
func tangled() (withFlags string, err error) {
	inner := option.Errorf("Options.L2\xff: %w; use %s", fs.ErrExist, option.L2)
	joined := errors.Join(fmt.Errorf("Options.L1: %w (Options.L2)", inner), errors.New("Options.Drop"), inner)
	err = option.Errorf("%w, or %s", &fs.PathError{Op: "open", Path: inner.Error(), Err: joined}, option.Drop)
	return "open Options.L2\xff: file already exists; use Options.L2: " +
		"Options.L1: Options.L2\xff: file already exists; use --l2 (Options.L2)\n" +
		"Options.Drop\nOptions.L2\xff: file already exists; use --l2, or --drop", err
}

func TestOptionsSurviveWrappingAndUsersTextIsKept(t *testing.T) {
	want, err := tangled()
	text := option.TextOf(err)
	if got := text.WithFlags(); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := text.Options(); !slices.Equal(got, []option.Name{option.L2, option.Drop}) {
		t.Errorf("it names %v", got)
	}
	if !errors.Is(err, fs.ErrExist) {
		t.Error("the cause is lost")
	}
}

func TestTheLibrarySpellsOutNoOption(t *testing.T) {
	spelled := regexp.MustCompile(`Options\.[A-Z]|nadir\.CrossValidate|[" ]--[a-z]`)
	exempt := []string{"cmd", "bench", "examples", "option"}
	root, literals := os.DirFS(".."), 0
	err := fs.WalkDir(root, ".", func(name string, _ fs.DirEntry, err error) error {
		if slices.Contains(exempt, name) {
			return fs.SkipDir
		} else if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(root, name)
		var s scanner.Scanner
		s.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, 0)
		for _, kind, text := s.Scan(); kind != token.EOF; _, kind, text = s.Scan() {
			if kind != token.STRING {
				continue
			}
			if literals++; spelled.MatchString(text) {
				t.Errorf("%s: pass an option.Name to %s", name, text)
			}
		}
		return err
	})
	if err != nil || literals == 0 {
		t.Errorf("read %d strings: %v", literals, err)
	}
}

func TestRanksAgreeOnTheOptionsOfAnError(t *testing.T) {
	want, failure := tangled()
	err := cluster.Run(3, func(g *cluster.Group) (mine error) {
		if g.Rank() > 0 {
			_, mine = tangled()
		}
		agreed := g.Agree(g.Agree(mine))
		if got := option.TextOf(agreed).WithFlags(); got != want || agreed.Error() != failure.Error() {
			t.Errorf("rank %d has %q, want %q", g.Rank(), got, want)
		}
		if mine != nil && !errors.Is(agreed, fs.ErrExist) {
			t.Errorf("rank %d lost its own error", g.Rank())
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

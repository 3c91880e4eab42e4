package main

import (
	"fmt"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// programs are what the tests may run by name.
var programs = map[string]func(){"nadir": main}

func TestMain(m *testing.M) { testscript.Main(m, programs) }

func TestScripts(t *testing.T) {
	penguins, err := filepath.Abs("../../examples/penguins.csv")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("PENGUINS", penguins)
			env.Setenv("STORED", filepath.Join(filepath.Dir(penguins), "..", "testdata"))
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

// exits runs nadir and checks its status, as in "exits 3 fit data.csv".
func exits(script *testscript.TestScript, _ bool, args []string) {
	want, err := strconv.Atoi(args[0])
	script.Check(err)
	got := fmt.Sprint(script.Exec("nadir", args[1:]...))
	if got != fmt.Sprint("exit status ", want) {
		script.Fatalf("got %s, want status %d", got, want)
	}
}

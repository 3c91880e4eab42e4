package read

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestLabelsPairUpHoweverTheMatricesAreOrdered(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, part := range []float32{1, 2, 10} {
		must(0, os.WriteFile(fmt.Sprint("x", part), []byte(npyFile("<f4", "C", "1, 1", []float32{part})), 0o600))
		must(0, os.WriteFile(fmt.Sprint("y", part), fmt.Appendln(nil, part), 0o600))
	}
	got := dump(must(Files(t.Context(), []string{"x1", "x10", "./x2"}, Options{Labels: "y*"})))
	if want := "label[1 10 2] ; 1:1 ; 1:10 ; 1:2"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestLikelyMixUpsAreRemarkedOn(t *testing.T) {
	inFolder(t, "1 0:5 1:6\n", "2 1:5 2:6\n", "3 1:7\n")
	for name, o := range map[string]Options{"whole": {}, "shifted": {Shift: new(1)}} {
		must(0, os.WriteFile(name, []byte(must(converted(t, o, "a"))), 0o600))
	}
	for paths, want := range map[string]string{
		"a b":       "a has indices 0 to 1, and b has 1 to 2",
		"b whole":   "whole has indices 0 to 1, and b has 1 to 2",
		"./a whole": "./a and whole both have the rows of a file named a",
		"a c":       "", "whole c": "", "shifted b": "",
	} {
		data := must(Files(t.Context(), strings.Fields(paths), Options{}))
		got := strings.Trim(caveatsOf(data), "[]")
		if must(0, data.Close()); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", paths, got, want)
		}
	}
}

func TestIndicesAreShiftedOnce(t *testing.T) {
	shift := Options{Shift: new(1)}
	file := must(converted(t, shift, saved(t, "1 0:5\n")))
	reads(t, file, Options{}, "label[1] ; 1:5")
	refuses(t, file, shift, "shifted twice")
	if _, err := converted(t, shift, saved(t, file)); err == nil || !strings.Contains(err.Error(), "shifted twice") {
		t.Errorf("converting it again gave %v", err)
	}
}

func TestUnmappedCountsWhatIsCopied(t *testing.T) {
	text, integers := "x,y\n1,2\n", samples()["npy integers"]
	paths := inFolder(t, text, integers, npyFile("<f8", "C", "1, 1", []float64{1}), compressed(must(converted(t, Options{}, saved(t, text)))))
	if got, want := Unmapped(t.Context(), append(paths, "absent")), len(text)+len(integers); got != int64(want) {
		t.Errorf("got %d bytes, want %d", got, want)
	}
}

package nadir_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/option"
	"github.com/nadir/nadir/table"
)

func TestARemarkHasItsKindColumnsAndOptionsAndTheFileItsSentence(t *testing.T) {
	y := noise(1, 100)
	m := fit(t, nadir.Options{Target: "y", L2: new(0.1)},
		table.Numbers("Options.L2", y), table.Numbers("x", noise(2, 100)), table.Numbers("y", y))
	all := m.Remarks()
	if len(all) != 1 || all[0].Kind != nadir.Leak || !slices.Equal(all[0].Columns, []string{"Options.L2"}) ||
		!slices.Equal(all[0].Text.Options(), []option.Name{option.Drop}) {
		t.Fatalf("the remarks are %#v", all)
	}
	const start = "One column alone all but gives away y: Options.L2. If it is not known at prediction time, name it in "
	if got := all[0].String(); got != start+"Options.Drop." {
		t.Errorf("Go prints %q", got)
	}
	var file bytes.Buffer
	if err := m.Write(&file); err != nil {
		t.Fatal(err)
	}
	loaded, err := nadir.Read(&file)
	if err != nil {
		t.Fatal(err)
	}
	for _, got := range []string{strings.Join(m.Training().Remarks, "|"), remarks(loaded), loaded.Remarks()[0].String()} {
		if got != start+"--drop." {
			t.Errorf("the saved sentence is %q", got)
		}
	}
}

package spreadsheet

import "testing"

func TestText(t *testing.T) {
	for cell, want := range map[string]string{
		"=1+1": "'=1+1", "@SUM(A1)": "'@SUM(A1)", "-inf": "'-inf", "\t=1+1": "'\t=1+1", "+1+1": "'+1+1",
		"p_a;=1+1": "p_a;'=1+1", "a; =1;;-x": "a;' =1;;'-x", `a;"=1+1"`: `a;'"=1+1"`,
		"-2": "-2", "-2,5": "-2,5", "+1e-3": "+1e-3", "-": "-", "": "", "a=b;c": "a=b;c",
	} {
		if got := Text(cell); got != want {
			t.Errorf("%q became %q, want %q", cell, got, want)
		}
	}
}

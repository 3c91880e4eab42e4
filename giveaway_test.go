package nadir

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/nadir/nadir/table"
)

func TestOnlyAColumnThatGivesAwayTheTargetIsNamed(t *testing.T) {
	const n = 300
	r := rand.New(rand.NewPCG(3, 0))
	var amount, logged, useful, constant, refund []float64
	var outcome, reason []string
	for i := range n {
		left := i < n/3 // sorted by the target
		a := r.NormFloat64()
		amount, logged, constant = append(amount, math.Exp(a)), append(logged, a+0.01*r.NormFloat64()), append(constant, 1)
		useful, outcome = append(useful, a+r.NormFloat64()), append(outcome, strconv.FormatBool(left))
		reason, refund = append(reason, "none"), append(refund, math.NaN())
		if left {
			reason[i], refund[i] = []string{"price", "moved"}[r.IntN(2)], r.Float64()
		}
	}
	data, err := table.New(table.Numbers("amount", amount), table.Numbers("logged", logged), table.Numbers("useful", useful),
		table.Numbers("constant", constant), table.Numbers("refund", refund), table.Texts("left", outcome), table.Texts("reason", reason))
	if err != nil {
		t.Fatal(err)
	}
	for target, want := range map[string]string{"amount": "[logged]", "left": "[refund reason]", "useful": "[]"} {
		f, err := prepare(t.Context(), data, Options{Target: target})
		if err != nil {
			t.Fatal(err)
		}
		alone, together := f.rows.Screen().Leaks(f.rows.Table, f.rows.Encoding.Fields, nil)
		if fmt.Sprint(alone) != want || len(together) > 0 || strings.Contains(fmt.Sprint(f.leaks(t.Context())), "Options.Drop") == (want == "[]") {
			t.Errorf("%s: got %s and %s, want %s; remarks %q", target, alone, together, want, f.leaks(t.Context()))
		}
	}
}

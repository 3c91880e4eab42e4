package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/nadir/nadir/optimize"
)

// descent is how a run went, in JSON.
type descent struct {
	Status      optimize.Status `json:"status"`
	Reason      string          `json:"reason"`
	Iterations  int             `json:"iterations"`
	Evaluations int             `json:"evaluations"`
}

func descentOf(r optimize.Result) descent {
	return descent{r.Status, r.Reason, r.Iterations, r.Evaluations}
}

func (p *page) describeDescent(r optimize.Result, runs int) {
	work := count(r.Iterations, "iteration")
	if runs > 1 {
		work += " in " + count(runs, "run")
	}
	p.linef("Status: %s after %s: %s.", r.Status, work, r.Reason)
}

// An assignment is a value for each name. In JSON it is an object that keeps their order.
type assignment struct {
	names  []string
	values []float64
}

func (a assignment) MarshalJSON() ([]byte, error) {
	members := make([][]byte, len(a.names))
	for j, name := range a.names {
		object, err := json.Marshal(map[string]*float64{name: orNull(a.values[j])})
		if err != nil {
			return nil, err
		}
		members[j] = object[1 : len(object)-1]
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(","))), nil
}

// brief writes it as --start takes it, or the beginning of a long one.
func (a assignment) brief() string {
	const most = 8
	var pairs []string
	for j, name := range a.names[:min(len(a.names), most)] {
		pairs = append(pairs, name+"="+precisely(a.values[j]))
	}
	if len(a.names) > most {
		pairs = append(pairs, "...")
	}
	return strings.Join(pairs, ",")
}

// precisely writes ten significant digits. JSON has them all.
func precisely(v float64) string {
	if v == 0 { // of either sign
		return "0"
	}
	return strconv.FormatFloat(v, 'g', 10, 64)
}

package main

import (
	"testing"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/linear"
)

func TestWhichFitsCopyColumns(t *testing.T) {
	free, bounded := map[string]float64{"x": 0}, map[string]nadir.Interval{"x": {}}
	for want, cases := range map[bool][]nadir.Options{
		true:  {{Mix: 1}, {L1: new(0.1)}, {Bounds: bounded}, {Factors: free}, {Solving: nadir.Solving{Solver: linear.CD}}},
		false: {{}, {Mix: 1, Solving: nadir.Solving{Solver: linear.OWLQN}}, {Factors: map[string]float64{"x": 2}}, {Factors: free, L2: new(0.0)}},
	} {
		for _, o := range cases {
			if copiesColumns(o) != want {
				t.Errorf("%+v: want %v", o, want)
			}
		}
	}
}

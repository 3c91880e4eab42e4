package main

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/nadir/nadir"
)

var penaltyKinds, penaltyRules = []string{"l2", "l1", "elastic", "none"}, []string{"best", "1se"}

// penaltyFlags fix the penalty or say how to choose it, and limit the coefficients.
type penaltyFlags struct {
	l1, l2, mix     float64
	kind, rule      string
	factors, bounds []string
}

func (f *penaltyFlags) add(flags *pflag.FlagSet) {
	flags.Float64Var(&f.l2, "l2", 0, "a fixed L2 `PENALTY`, instead of cross-validating")
	flags.Float64Var(&f.l1, "l1", 0, "a fixed L1 `PENALTY`, which sets coefficients to zero")
	flags.StringVar(&f.kind, "penalty", "l2", "the `KIND` of penalty to choose: l2, l1, elastic or none")
	flags.Float64Var(&f.mix, "l1-ratio", 0.5, "L1's `SHARE` of an elastic penalty")
	flags.StringVar(&f.rule, "rule", "best", "the `RULE` that chooses: best, or 1se for the largest within one standard error")
	flags.StringSliceVar(&f.factors, "penalty-factors", nil, "multiply features' penalties, as in `A=0,B=2`; 0 leaves one free")
	flags.StringSliceVar(&f.bounds, "bounds", nil, "limit coefficients, as in `A=0:inf,B=-1:1`; * is every feature")
}

func (f *penaltyFlags) resolve(flags *pflag.FlagSet, o *nadir.Options) error {
	if f.kind == "none" || flags.Changed("l2") || flags.Changed("l1") {
		o.L1, o.L2 = &f.l1, &f.l2
	}
	o.Mix, o.OneStandardError = map[string]float64{"l1": 1, "elastic": f.mix}[f.kind], f.rule == "1se"
	if flags.Changed("l1-ratio") {
		o.Mix = f.mix
	}
	var badFactor, badBound error
	o.Factors, badFactor = assignments("--penalty-factors takes FEATURE=FACTOR with a factor of 0 or more",
		f.factors, nonNegative)
	o.Bounds, badBound = assignments("--bounds takes FEATURE=LOWER:UPPER with an interval that holds 0", f.bounds, intervalAroundZero)
	return errors.Join(
		oneOf("penalty", f.kind, penaltyKinds...),
		oneOf("rule", f.rule, penaltyRules...),
		require(f.kind == "elastic" || !flags.Changed("l1-ratio"), "--l1-ratio goes with --penalty elastic"),
		require(!flags.Changed("penalty") || f.l2 == 0 || f.kind == "l2" || f.kind == "elastic", "--penalty "+f.kind+" contradicts --l2"),
		require(!flags.Changed("penalty") || f.l1 == 0 || f.kind == "l1" || f.kind == "elastic", "--penalty "+f.kind+" contradicts --l1"),
		badFactor, badBound,
	)
}

// intervalAroundZero reads LOWER:UPPER, where an end that is left out is infinite.
func intervalAroundZero(text string) (nadir.Interval, bool) {
	from, to, ok := strings.Cut(text, ":")
	lower, badLower := strconv.ParseFloat(cmp.Or(from, "-inf"), 64)
	upper, badUpper := strconv.ParseFloat(cmp.Or(to, "inf"), 64)
	return nadir.Interval{Lower: lower, Upper: upper}, ok && badLower == nil && badUpper == nil && lower <= 0 && upper >= 0
}

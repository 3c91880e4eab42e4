package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/neural"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/validate"
)

// readingFlags are the flags that say how a file is written.
var readingFlags = []string{
	"missing", "not-missing", "header", "no-header",
	"decimal", "delimiter", "dates", "percent", "encoding", "sheet", "shift-indices",
}

// headings sort the less common flags in a command's help. The flags that are under none come first.
var headings = []struct {
	title string
	flags []string
}{
	{"Columns and weights", []string{"features", "categorical", "weights", "counts", "offset", "exposure", "cluster", "reference"}},
	{"Classes", []string{"positive", "threshold", "class-weights"}},
	{"Terms", []string{"terms", "text", "add", "monotone"}},
	{"Reading DATA", readingFlags},
	{"Choosing the penalty", []string{"metric", "rule", "l1-ratio", "path-length", "path-ratio", "path"}},
	{"Shaping the objective", []string{"standardize", "no-standardize", "no-intercept", "penalty-factors", "bounds", "delta", "power", "quantile"}},
	{"Networks and autoencoders", []string{"activation", "sparsity", "sparsity-weight", "sparsity-rate", "filters", "filter-width"}},
	{"When to stop", []string{"tol", "min-change", "min-gradient", "max-iterations", "max-passes", "max-time", "epochs", "early-stopping", "patience"}},
	{"Resuming", []string{"init", "checkpoint", "checkpoint-every"}},
	{"The solver", []string{
		"solver", "no-precondition", "step", "momentum", "batch-size", "schedule", "average",
		"sample-share", "cg-steps", "forcing", "nonconvex", "variance-stop", "memory",
	}},
}

func init() { cobra.AddTemplateFunc("grouped", grouped) }

// grouped lists flags under their headings. Too few to deserve a heading stay with the common ones.
func grouped(flags *pflag.FlagSet) string {
	const fewest = 3
	sections, placed := "", []string{}
	for _, heading := range headings {
		names := lists.Filter(heading.flags, func(name string) bool { return flags.Lookup(name) != nil })
		if len(names) >= fewest {
			sections += "\n" + heading.title + ":\n" + usages(flags, names)
			placed = append(placed, names...)
		}
	}
	var common []string
	flags.VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains(placed, flag.Name) {
			common = append(common, flag.Name)
		}
	})
	return usages(flags, common) + sections
}

func usages(flags *pflag.FlagSet, names []string) string {
	const columns = 100
	var some pflag.FlagSet
	borrowFlags(&some, flags, names...)
	return some.FlagUsagesWrapped(columns)
}

// rewordUsageError makes the flag parser's errors say what a value should be, and which flag may have been meant.
func rewordUsageError(command *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return invalidValue(invalid)
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() == "" {
		if alike := flagsLike(command.Flags(), unknown.GetSpecifiedName()); alike != nil {
			return fmt.Errorf("%w; did you mean %s?", err, strings.Join(alike, " or "))
		}
	}
	if command.HasParent() {
		return err
	}
	// Cobra indents the commands that may have been meant with tabs, which a note would spell out.
	return errors.New(strings.ReplaceAll(err.Error(), "\n\t", "\n  "))
}

func invalidValue(err *pflag.InvalidValueError) error {
	flag := err.GetFlag()
	wanted, known := map[string]string{
		"float64": "a number", "float64Slice": "numbers with commas between",
		"int": "a whole number", "intSlice": "whole numbers with commas between", "uint64": "a whole number, 0 or more",
		"duration": "a time such as 30s or 5m", "bool": "no value",
	}[flag.Value.Type()]
	if !known {
		return fmt.Errorf("--%s cannot be %q: %w", flag.Name, err.GetValue(), err.Unwrap())
	}
	return fmt.Errorf("--%s takes %s, not %q", flag.Name, wanted, err.GetValue())
}

// flagsLike returns the flags that share the longest beginning with a name, if that is long enough to mean anything.
func flagsLike(flags *pflag.FlagSet, name string) (alike []string) {
	const shortest = 3
	for n := len(name); n >= shortest && alike == nil; n-- {
		flags.VisitAll(func(flag *pflag.Flag) {
			if strings.HasPrefix(flag.Name, name[:n]) {
				alike = append(alike, "--"+flag.Name)
			}
		})
	}
	return alike
}

// completions has the flags whose values can be listed.
var completions = map[string]cobra.CompletionFunc{
	"solver":        choices(linear.Solvers()...),
	"solvers":       completeSolvers,
	"model":         choices(append(linear.Families(), neural.Autoencoder, neural.ICA)...),
	"activation":    choices(neural.Activations()...),
	"sparsity":      choices(neural.Sparsities()...),
	"terms":         choices(nadir.AutoTerms, nadir.Curves, nadir.Lines),
	"penalty":       choices(penaltyKinds...),
	"rule":          choices(penaltyRules...),
	"metric":        choices(validate.Metrics()...),
	"schedule":      choices(optimize.Schedules()...),
	"class-weights": choices("balanced"),
	"threshold":     choices("f1"),
	"dates":         choices("dmy", "mdy", "ymd"),
	"percent":       choices("points", "fraction"),
	"cv": cobra.FixedCompletions([]string{"kfold:", "plain:", "holdout:", "shuffle:", "leave-out:", "time:", "group:"},
		cobra.ShellCompDirectiveNoFileComp|cobra.ShellCompDirectiveNoSpace),
}

// addCompletions tells shells the values of a command's flags, other than those that take a file or nothing.
func addCompletions(command *cobra.Command) {
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		complete := completions[flag.Name]
		switch placeholder, _ := pflag.UnquoteUsage(flag); {
		case placeholder == "" || placeholder == "FILE" || placeholder == "MODEL":
			return
		case flag.Name == "solver" && (command.Name() == "minimize" || command.Name() == "curve"):
			complete = choices(formulaSolvers(flag.DefValue)...)
		case complete == nil:
			complete = cobra.NoFileCompletions
		}
		_ = command.RegisterFlagCompletionFunc(flag.Name, complete) // only a second registration is refused
	})
}

func choices[T ~string](values ...T) cobra.CompletionFunc {
	return cobra.FixedCompletions(lists.Map(values, func(v T) string { return string(v) }), cobra.ShellCompDirectiveNoFileComp)
}

// completeSolvers completes the item after the last comma.
func completeSolvers(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	earlier := typed[:strings.LastIndex(typed, ",")+1]
	texts := lists.Map(append(linear.Solvers(), "all"), func(s linear.Solver) string { return earlier + string(s) })
	return texts, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

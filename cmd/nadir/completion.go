package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/neural"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/validate"
)

// addCompletions tells shells the values of each command's options.
func addCompletions(root *cobra.Command) {
	// Commands share some options, and cobra's only refusal is of a second registration.
	_ = root.RegisterFlagCompletionFunc("threads", cobra.NoFileCompletions)
	for _, command := range root.Commands() {
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			if complete := completion(command, flag); complete != nil {
				_ = command.RegisterFlagCompletionFunc(flag.Name, complete)
			}
		})
	}
}

// completions has the flags whose values can be listed.
var completions = map[string]cobra.CompletionFunc{
	"solver":        choices(linear.Solvers()...),
	"solvers":       inList(append(linear.Solvers(), "all")),
	"model":         choices(append(linear.Families(), neural.Autoencoder, neural.ICA)...),
	"activation":    choices(neural.Activations()...),
	"sparsity":      choices(neural.Sparsities()...),
	"penalty":       choices(penaltyKinds...),
	"rule":          choices(penaltyRules...),
	"metric":        choices(validate.Metrics()...),
	"schedule":      choices(optimize.Schedules()...),
	"class-weights": choices("balanced"),
	"dates":         choices("dmy", "mdy", "ymd"),
	"percent":       choices("points", "fraction"),
	"cv": cobra.FixedCompletions([]string{"kfold:", "plain:", "holdout:", "shuffle:", "leave-out:", "time:", "group:"},
		cobra.ShellCompDirectiveNoFileComp|cobra.ShellCompDirectiveNoSpace),
}

// completion returns nil for an option that takes a file, or nothing.
func completion(command *cobra.Command, flag *pflag.Flag) cobra.CompletionFunc {
	switch placeholder, _ := pflag.UnquoteUsage(flag); {
	case placeholder == "" || placeholder == "FILE" || placeholder == "MODEL":
		return nil
	case flag.Name == "solver" && (command.Name() == "minimize" || command.Name() == "curve"):
		return choices(formulaSolvers(flag.DefValue)...)
	case completions[flag.Name] != nil:
		return completions[flag.Name]
	default:
		return cobra.NoFileCompletions
	}
}

func choices[T ~string](values ...T) cobra.CompletionFunc {
	return cobra.FixedCompletions(asStrings(values), cobra.ShellCompDirectiveNoFileComp)
}

// inList completes the item after the last comma.
func inList[T ~string](values []T) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) (texts []string, _ cobra.ShellCompDirective) {
		for _, value := range values {
			texts = append(texts, fmt.Sprint(typed[:strings.LastIndex(typed, ",")+1], value))
		}
		return texts, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
}

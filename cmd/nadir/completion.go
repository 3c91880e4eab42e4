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

// completion returns nil for an option that takes a file, or nothing.
func completion(command *cobra.Command, flag *pflag.Flag) cobra.CompletionFunc {
	switch placeholder, _ := pflag.UnquoteUsage(flag); {
	case placeholder == "" || placeholder == "FILE" || placeholder == "MODEL":
		return nil
	case flag.Name == "solver" && (command.Name() == "minimize" || command.Name() == "curve"):
		return choices(solversBeside(flag.DefValue)...)
	}
	switch flag.Name {
	case "solver":
		return choices(linear.Solvers()...)
	case "solvers":
		return inList(append(linear.Solvers(), "all"))
	case "model":
		return choices(append(linear.Families(), neural.Autoencoder, neural.ICA)...)
	case "activation":
		return choices(neural.Activations()...)
	case "sparsity":
		return choices(neural.Sparsities()...)
	case "penalty":
		return choices("l2", "l1", "elastic", "none")
	case "rule":
		return choices("best", "1se")
	case "metric":
		return choices(validate.Metrics()...)
	case "schedule":
		return choices(optimize.Schedules()...)
	case "class-weights":
		return choices("balanced")
	case "dates":
		return choices("dmy", "mdy", "ymd")
	case "percent":
		return choices("points", "fraction")
	case "cv":
		schemes := []string{"kfold:", "plain:", "holdout:", "shuffle:", "leave-out:", "time:", "group:"}
		return cobra.FixedCompletions(schemes, cobra.ShellCompDirectiveNoFileComp|cobra.ShellCompDirectiveNoSpace)
	default:
		return cobra.NoFileCompletions
	}
}

func choices[T ~string](values ...T) cobra.CompletionFunc {
	var texts []string
	for _, value := range values {
		texts = append(texts, string(value))
	}
	return cobra.FixedCompletions(texts, cobra.ShellCompDirectiveNoFileComp)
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

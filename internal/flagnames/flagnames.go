// Package flagnames rewords the library's messages for the command line.
//
// An error names the field that would mend it, as a Go programmer needs. Someone
// who ran the command needs the flag that sets that field.
package flagnames

import "strings"

// In returns a message with flags in place of the fields that it names.
func In(message string) string { return flags.Replace(message) }

// The first match wins, so phrases come before single fields.
var flags = strings.NewReplacer(
	"Options.L2 of 0", "--penalty none",
	"Options.OneStandardError", "--rule 1se",
	"Options.AllRows", "--early-stopping 0",
	"read.Options.Header", "--header or --no-header",
	"nadir.CrossValidate", "nadir cv",

	"Options.Target", "--target",
	"Options.Model", "--model",
	"Options.Features", "--features",
	"Options.Drop", "--drop",
	"Options.Categorical", "--categorical",
	"Options.Weights", "--weights",
	"Options.Counts", "--counts",
	"Options.Offset", "--offset",
	"Options.Delta", "--delta",
	"Options.NoIntercept", "--no-intercept",
	"Options.L1", "--l1",
	"Options.L2", "--l2",
	"Options.Factors", "--penalty-factors",
	"Options.Bounds", "--bounds",
	"Options.Scheme", "--cv",
	"Options.Metric", "--metric",
	"Options.Hidden", "--hidden",
	"Options.Activation", "--activation",
	"Options.Sparsity", "--sparsity",
	"Options.EarlyStopping", "--early-stopping",

	"read.Options.Labels", "--labels",
	"read.Options.Missing", "--missing",
	"read.Options.NotMissing", "--not-missing",
	"read.Options.Encoding", "--encoding",
	"read.Options.Sheet", "--sheet",
	"read.Options.Delimiter", "--delimiter",
	"read.Options.Decimal", "--decimal",
	"read.Options.Dates", "--dates",
	"read.Options.Percent", "--percent",
	"read.Options.Shift", "--shift-indices",
)

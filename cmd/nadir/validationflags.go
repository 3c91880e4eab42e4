package main

import (
	"fmt"

	"github.com/spf13/pflag"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/validate"
)

// addValidationFlags adds those that say how rows are held out and scored.
func addValidationFlags(flags *pflag.FlagSet, o *nadir.Validating) {
	flags.String("cv", "", "the `SCHEME` that holds rows out: kfold:K, plain:K, holdout:F, shuffle:N:F, leave-out:P, time:COL:K or group:COL:K (default kfold:10, fewer for large data)")
	flags.StringVar((*string)(&o.Metric), "metric", "", "the `METRIC` that chooses the penalty: accuracy, log_loss, auc, squared_hinge, mse, rmse, mae, r2 or deviance (default: the model's loss)")
}

func resolveScheme(flags *pflag.FlagSet, o *nadir.Options) (err error) {
	if !flags.Changed("cv") {
		return nil
	}
	if o.Scheme, err = validate.ParseScheme(flags.Lookup("cv").Value.String()); err != nil {
		return fmt.Errorf("--cv: %w", err)
	}
	return nil
}

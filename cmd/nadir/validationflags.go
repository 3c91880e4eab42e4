package main

import (
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/validate"
)

// validationFlags say how rows are held out and scored.
type validationFlags struct {
	cv     string
	metric validate.Metric
}

func (f *validationFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.cv, "cv", "", "the `SCHEME` that holds rows out: kfold:K, plain:K, holdout:F, shuffle:N:F, leave-out:P, time:COL:K or group:COL:K (default kfold:10, fewer for large data)")
	flags.StringVar((*string)(&f.metric), "metric", "", "the `METRIC` that chooses the penalty: accuracy, log_loss, auc, squared_hinge, mse, rmse, mae, r2 or deviance (default: the model's loss)")
}

// resolve is for fit, where validation has no use but to choose the penalty.
func (f *validationFlags) resolve(flags *pflag.FlagSet, o *nadir.Validating) error {
	return errors.Join(
		f.parse(flags, o),
		require(!flags.Changed("metric") || !fixesPenalty(flags), "--metric chooses the penalty, so it cannot go with a fixed one"),
	)
}

func fixesPenalty(flags *pflag.FlagSet) bool {
	return flags.Changed("l1") || flags.Changed("l2") || flags.Lookup("penalty").Value.String() == "none"
}

func (f *validationFlags) parse(flags *pflag.FlagSet, o *nadir.Validating) (err error) {
	if flags.Changed("cv") {
		if o.Scheme, err = validate.ParseScheme(f.cv); err != nil {
			return fmt.Errorf("--cv: %w", err)
		}
	}
	o.Metric = f.metric
	return oneOf("metric", f.metric, append(validate.Metrics(), "")...)
}

package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/nadir/nadir"
)

// validationFlags say how rows are held out and scored.
type validationFlags struct{ cv string }

func (f *validationFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.cv, "cv", "", "the folds, as `kfold:K` (default 10, fewer for large data)")
}

func (f *validationFlags) resolve(flags *pflag.FlagSet, o *nadir.Validating) (err error) {
	if !flags.Changed("cv") {
		return nil
	}
	folds, ok := strings.CutPrefix(f.cv, "kfold:")
	if o.Folds, err = strconv.Atoi(folds); !ok || err != nil || o.Folds < 2 {
		return fmt.Errorf("--cv takes kfold:K with K at least 2, not %q", f.cv)
	}
	return nil
}

package report_test

import (
	"context"
	"fmt"
	"log"
	"regexp"
	"strings"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/compare"
	"github.com/nadir/nadir/report"
	"github.com/nadir/nadir/table"
)

func ExampleFit() {
	ctx := context.Background()
	data, err := table.New(
		table.Numbers("hours", []float64{0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5}),
		table.Texts("passed", strings.Fields("no no no yes no no yes yes yes yes")),
	)
	if err != nil {
		log.Fatal(err)
	}
	var runs compare.Recorder
	options := nadir.Options{Target: "passed", Solving: nadir.Solving{Trace: runs.Trace}}
	model, err := nadir.Fit(ctx, data, options)
	if err != nil {
		log.Fatal(err)
	}
	page, err := report.Fit{Model: model, Table: data, Options: options, Steps: runs.Through(model.Training().Objective)}.Page(ctx)
	if err != nil {
		log.Fatal(err)
	}
	var html strings.Builder // or a file
	if err := page.Write(&html); err != nil {
		log.Fatal(err)
	}
	for _, title := range regexp.MustCompile("<h3>(.*)</h3>").FindAllStringSubmatch(html.String(), -1) {
		fmt.Println(title[1])
	}
	// Output:
	// Validation curve
	// Coefficient paths
	// ROC curve
	// Precision and recall
	// Gains
	// Calibration
	// Confusion matrix
	// Estimates
	// Distance from the optimum
}

package compare_test

import (
	"context"
	"errors"
	"math"
	"regexp"
	"strings"
	"testing"

	"github.com/nadir/nadir/compare"
	"github.com/nadir/nadir/optimize"
)

func TestATraceEndsAtTheFinishAndIsWrittenInFull(t *testing.T) {
	course := compare.Course{Problem: valley, Start: []float64{4, 0}, Finish: new(0.5), Scores: []compare.Score{
		{Name: "x", At: func(_ context.Context, x []float64) (float64, error) { return x[0], nil }},
		{Name: "none", At: func(context.Context, []float64) (float64, error) { return math.NaN(), nil }},
	}}
	trace, err := course.Run(t.Context(), "halving", optimize.GradientDescent{Step: 0.5})
	if _, reached := trace.Reach(0.4); err != nil || trace.Status != optimize.Stopped || trace.F != 0.5 || reached {
		t.Fatalf("%+v, %v", trace, err)
	}
	var text strings.Builder
	want := regexp.MustCompile(`^solver,iteration,passes,seconds,objective,x,none
halving,0,1,[^,]+,8,4,
halving,1,2,[^,]+,2,2,
halving,2,3,[^,]+,0.5,1,
$`)
	if err := course.WriteCSV(&text, []compare.Trace{trace}); err != nil || !want.MatchString(text.String()) {
		t.Errorf("%v:\n%s", err, text.String())
	}
}

func TestOnlyTheContextAndScoresFailARun(t *testing.T) {
	course := compare.Course{Problem: valley, Start: []float64{1, 1}}
	if trace, err := course.Run(t.Context(), "", optimize.GradientDescent{Step: 10}); err != nil || trace.Status != optimize.Diverged {
		t.Errorf("a long step: %s, %v", trace.Status, err)
	}
	ended, end := context.WithCancel(t.Context())
	end()
	if _, err := course.Run(ended, "", nil); !errors.Is(err, context.Canceled) {
		t.Errorf("an ended context: %v", err)
	}
	broken := errors.New("no score")
	course.Scores = []compare.Score{{At: func(context.Context, []float64) (float64, error) { return 0, broken }}}
	if _, err := course.Run(t.Context(), "", nil); !errors.Is(err, broken) {
		t.Errorf("a failing score: %v", err)
	}
}

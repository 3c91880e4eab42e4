package nadir_test

import (
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/nadir/nadir"
)

func TestProgressIsObservedAsValuesAndInWords(t *testing.T) {
	var events []nadir.Event
	var words []string
	o := nadir.Options{
		Target: "sex", Shaping: lines, Validating: nadir.Validating{Folds: 3},
		Observe: func(e nadir.Event) { events = append(events, e) }, Progress: func(doing string) { words = append(words, doing) },
	}
	training := must(nadir.Fit(t.Context(), penguinTable(t), o)).Training()
	tried, last := len(training.Validation.Points), events[len(events)-1]
	if want := (nadir.Event{Stage: nadir.ChoosingPenalty, Done: tried, Penalty: training.L2}); events[tried-1] != want {
		t.Errorf("the search ended with %#v, want %#v", events[tried-1], want)
	}
	if last.Stage != nadir.Fitting || last.Done != training.Iterations || len(words) != len(events) || words[len(words)-1] != last.String() {
		t.Errorf("the fit ended with %#v and %q", last, words[len(words)-1])
	}

	events, o = nil, under("kfold:2", o)
	must(nadir.CrossValidate(t.Context(), penguinTable(t), o))
	if len(events) != 2 || events[1] != (nadir.Event{Stage: nadir.CrossValidating, Done: 2, Total: 2}) {
		t.Errorf("cross-validation reported %#v", events)
	}
}

// With one thread, every split is trained on the goroutine that called.
func TestOneThreadStartsNoGoroutineAndChangesNoResult(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	data, o := penguinTable(t), nadir.Options{Target: "species", L2: new(0.01)}
	want := must(nadir.CrossValidate(t.Context(), data, o))
	o.Threads, o.Observe = 1, func(e nadir.Event) {
		if !strings.Contains(string(debug.Stack()), "testing.tRunner") {
			t.Errorf("another goroutine reported %v", e)
		}
	}
	if got := must(nadir.CrossValidate(t.Context(), data, o)); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

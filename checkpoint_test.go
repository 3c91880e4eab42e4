package nadir_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/read"
)

// A shelf keeps every checkpoint that it is given, and the notes of the fit.
type shelf struct {
	from   []byte
	saved  [][]byte
	notes  string
	broken error
}

func (s *shelf) Load() ([]byte, error) { return s.from, nil }

func (s *shelf) Save(checkpoint []byte) error {
	s.saved = append(s.saved, checkpoint)
	return s.broken
}

func (s *shelf) fit(ctx context.Context, data *table.Table, o nadir.Options) (*nadir.Model, error) {
	o.Checkpoint, o.CheckpointEvery, o.Notify = s, time.Nanosecond, func(note string) { s.notes += note }
	return nadir.Fit(ctx, data, o)
}

func penguinTable(t *testing.T) *table.Table {
	t.Helper()
	return must(read.File(t.Context(), "examples/penguins.csv", read.Options{}))
}

func written(m *nadir.Model) []byte {
	var text bytes.Buffer
	must(0, m.Write(&text))
	return text.Bytes()
}

func TestTheSearchForAPenaltyResumes(t *testing.T) {
	data := penguinTable(t)
	for _, mix := range []float64{0, 1} {
		o, whole := nadir.Options{Target: "sex", Shaping: lines, Mix: mix, Validating: nadir.Validating{Folds: 3}}, new(shelf)
		want := must(whole.fit(t.Context(), data, o))
		if !bytes.Equal(written(want), written(must(nadir.Fit(t.Context(), data, o)))) {
			t.Error("saving checkpoints changed the model")
		}
		n := len(whole.saved)
		for at, says := range map[int]string{0: "penalty number 1 ", n / 3: "cross-validation", 2 * n / 3: "cross-validation", n - 2: "after iteration"} {
			rest := &shelf{from: whole.saved[at]}
			got := must(rest.fit(t.Context(), data, o))
			near(t, "curve", curve(got), curve(want), 1e-3)
			near(t, "objective", []float64{got.Training().Objective}, []float64{want.Training().Objective}, 1e-8)
			// There is a save for each iteration, so they count the work. Each fold may be fitted again under the best penalty.
			if work := len(rest.saved); !strings.Contains(rest.notes, says) || work > n-at+n/10+3*o.Folds {
				t.Errorf("from checkpoint %d of %d it made %d more, and noted %q", at, n, work, rest.notes)
			}
		}
	}
}

func TestMiniBatchesResumeToTheSameWeights(t *testing.T) {
	data := penguinTable(t)
	for _, solver := range []linear.Solver{linear.Adam, linear.SGD} {
		o, whole := nadir.Options{Target: "species", L2: new(0.01), Solving: nadir.Solving{Solver: solver, EarlyStopping: 0.2}}, new(shelf)
		o.Tuning.Epochs = 12
		want := must(whole.fit(t.Context(), data, o))
		got := must((&shelf{from: whole.saved[5]}).fit(t.Context(), data, o))
		gotCoef, _ := got.Coefficients()
		wantCoef, _ := want.Coefficients()
		if near(t, string(solver), slices.Concat(gotCoef...), slices.Concat(wantCoef...), 0); got.Training().Iterations != want.Training().Iterations {
			t.Errorf("got %+v, want %+v", got.Training(), want.Training())
		}
	}
}

// The samples were saved under these options, and are never regenerated.
func TestStoredCheckpointsResume(t *testing.T) {
	network := nadir.Options{Target: "sex", Architecture: hidden(3)}
	network.Tuning.Epochs = 8
	for name, sample := range map[string]struct {
		options nadir.Options
		says    string
	}{
		"search":  {nadir.Options{Target: "sex", Shaping: lines}, "at penalty number"},
		"network": {network, "after iteration 4"},
		"fit":     {nadir.Options{Target: "sex", L1: new(0.0), L2: new(0.01), Solving: nadir.Solving{Solver: linear.Auto}}, "after iteration 2"},
	} {
		whole, rest := new(shelf), &shelf{from: must(os.ReadFile("testdata/checkpoints/v1-" + name))}
		want := must(whole.fit(t.Context(), penguinTable(t), sample.options)).Training()
		got := must(rest.fit(t.Context(), penguinTable(t), sample.options)).Training()
		if name == "network" { // it keeps to the rows that the first release held out, and ends where that did
			want.Objective = 0.753423532
		}
		near(t, name, []float64{got.L2, got.Objective}, []float64{want.L2, want.Objective}, 1e-4) // a network's batches are in float32
		if !strings.Contains(rest.notes, sample.says) || len(rest.saved) >= len(whole.saved) {
			t.Errorf("%s: it saved %d times of %d, and noted %q", name, len(rest.saved), len(whole.saved), rest.notes)
		}
	}
}

func TestAStoredSearchThatPartedCopiesStartsAgain(t *testing.T) {
	twice := make([]int, 2*344)
	for i := range twice {
		twice[i] = i % 344
	}
	data, o := penguinTable(t).Select(twice), nadir.Options{Target: "sex", Shaping: lines}
	old := &shelf{from: must(os.ReadFile("testdata/checkpoints/v1-copies"))}
	got := must(old.fit(t.Context(), data, o))
	resumed := &shelf{from: old.saved[len(old.saved)/2]}
	must(resumed.fit(t.Context(), data, o))
	near(t, "curve", curve(got), curve(must(nadir.Fit(t.Context(), data, o))), 1e-9)
	if !strings.Contains(old.notes, "starting again") || strings.Contains(resumed.notes, "starting again") {
		t.Errorf("it noted %q, and then %q", old.notes, resumed.notes)
	}
}

func TestALimitLeavesACheckpointToGoOnFrom(t *testing.T) {
	o := nadir.Options{Target: "species", L2: new(0.01), Solving: nadir.Solving{MaxIterations: 2}}
	o.Checkpoint = nadir.CheckpointFile(filepath.Join(t.TempDir(), "progress"))
	if _, err := nadir.Fit(t.Context(), penguinTable(t), o); !errors.Is(err, optimize.ErrNotConverged) {
		t.Fatal(err)
	}
	first := -1
	o.MaxIterations, o.Trace = 0, func(r optimize.Result) {
		if first < 0 {
			first = r.Iterations
		}
	}
	if _, err := nadir.Fit(t.Context(), penguinTable(t), o); err != nil || first != 2 {
		t.Errorf("it went on from iteration %d: %v", first, err)
	}
}

func TestOtherCheckpointsAreRefused(t *testing.T) {
	x, y := noise(1, 600), noise(2, 600)
	data, o, first := must(table.New(table.Numbers("x", x), table.Numbers("y", y))), nadir.Options{Target: "y", L2: new(0.1)}, new(shelf)
	must(first.fit(t.Context(), data, o))
	sound := first.saved[0]
	refused := func(says string, checkpoint []byte, data *table.Table, o nadir.Options) {
		t.Helper()
		s := &shelf{from: checkpoint}
		if _, err := s.fit(t.Context(), data, o); err == nil || !strings.Contains(err.Error(), says) || s.saved != nil {
			t.Errorf("got %v and %d saves, want %q", err, len(s.saved), says)
		}
	}
	refused("L2 was 0.1 and is now 0.2, Seed was unset and is now 4", sound, data, nadir.Options{Target: "y", L2: new(0.2), Seed: 4})
	refused("damaged", sound[:len(sound)/2], data, o)
	refused("damaged", bytes.Replace(sound, []byte("Target"), []byte("Tarqet"), 1), data, o)
	refused("version 2", bytes.Replace(sound, []byte(" 1\n"), []byte(" 2\n"), 1), data, o)
	for _, column := range [][]float64{x, y} {
		column[599] = math.Nextafter(column[599], 9)
		refused("the data has changed", sound, must(table.New(table.Numbers("x", x), table.Numbers("y", y))), o)
		column[599] = math.Nextafter(column[599], -9)
	}
}

func TestAFailedSaveIsNotedAndTheFitGoesOn(t *testing.T) {
	s := &shelf{broken: errors.New("the disk is full")}
	if _, err := s.fit(t.Context(), penguinTable(t), nadir.Options{Target: "sex", L2: new(0.1)}); err != nil || !strings.Contains(s.notes, "the disk is full") {
		t.Errorf("got %v, and the notes %q", err, s.notes)
	}
}

func TestACheckpointFileSparesOtherFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "notes")
	must(0, os.WriteFile(path, []byte("nadir"), 0o600))
	file := nadir.CheckpointFile(path)
	_, err := file.Load()
	if err == nil || file.Save([]byte("new")) == nil || file.Remove() == nil || string(must(os.ReadFile(path))) != "nadir" {
		t.Error("a file that is no checkpoint was taken for one")
	}
}

// Each option is set in turn, however deeply it is embedded.
func TestEveryOptionIsInACheckpointsIdentityOrMayChange(t *testing.T) {
	mayChange := []string{
		"Checkpointing", "KeepPath", "MaxIterations", "MaxPasses", "MaxTime", "Ranks", "Threads", "Observe", "Progress", "Trace", "Sparse",
	}
	var o nadir.Options
	unset := nadir.Identity(o)
	var visit func(options reflect.Value)
	visit = func(options reflect.Value) {
		for field, value := range options.Fields() {
			if slices.Contains(mayChange, field.Name) {
				continue
			}
			switch value.Kind() {
			case reflect.Struct:
				visit(value)
				continue
			case reflect.Pointer:
				value.Set(reflect.New(field.Type.Elem()))
			case reflect.Slice:
				value.Set(reflect.MakeSlice(field.Type, 1, 1))
			case reflect.Map:
				value.Set(reflect.MakeMap(field.Type))
			case reflect.Bool:
				value.SetBool(true)
			default:
				value.Set(reflect.ValueOf(1).Convert(field.Type))
			}
			if reflect.DeepEqual(nadir.Identity(o), unset) {
				t.Errorf("a checkpoint would resume with another %s", field.Name)
			}
			value.SetZero()
		}
	}
	visit(reflect.ValueOf(&o).Elem())
}

//go:build unix

package nadir_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"codeberg.org/sbinet/npyio/npy"
	"gonum.org/v1/gonum/mat"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/cluster"
	"github.com/nadir/nadir/optimize"
	"github.com/nadir/nadir/table"
	"github.com/nadir/nadir/table/read"
)

// A mappedSample is the bytes of a file that gets mapped, which are then written as "data".
type mappedSample struct {
	content []byte
	labels  string
	target  string
}

// mappedSamples makes one of each kind, in a new current folder.
func mappedSamples(t *testing.T) map[string]mappedSample {
	t.Helper()
	t.Chdir(t.TempDir())
	const rows, cols = 2000, 12
	random, x := rand.New(rand.NewPCG(1, 2)), mat.NewDense(rows, cols, nil)
	var array, labels, sparse, named bytes.Buffer
	named.WriteString("a,b,y\n")
	for i := range rows {
		for j := range cols {
			x.Set(i, j, random.NormFloat64())
		}
		y := x.At(i, 0)+random.NormFloat64() > 0
		fmt.Fprintln(&labels, y)
		fmt.Fprintf(&sparse, "%d 1:%v %d:1\n", map[bool]int{true: 1}[y], x.At(i, 0), 2+random.IntN(50))
		fmt.Fprintf(&named, "%v,k%d,%v\n", x.At(i, 0), random.IntN(5), y)
	}
	converted := func(text []byte) []byte {
		var file bytes.Buffer
		err := os.WriteFile("text", text, 0o600)
		if _, failure := read.Convert(t.Context(), &file, []string{"text"}, read.Options{}, ""); err != nil || failure != nil {
			t.Fatal(err, failure)
		}
		return file.Bytes()
	}
	if err := errors.Join(npy.Write(&array, x), os.WriteFile("labels", labels.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	return map[string]mappedSample{
		"npy":    {content: array.Bytes(), labels: "labels"},
		"sparse": {content: converted(sparse.Bytes())},
		"table":  {content: converted(named.Bytes()), target: "y"},
	}
}

// write dates the file in the past, since the clock may not tick before it is changed.
func (s mappedSample) write(t *testing.T) {
	t.Helper()
	past := time.Now().Add(-time.Hour)
	if err := errors.Join(os.RemoveAll("data"), os.WriteFile("data", s.content, 0o600), os.Chtimes("data", past, past)); err != nil {
		t.Fatal(err)
	}
}

func (s mappedSample) open(t *testing.T) *table.Table {
	t.Helper()
	s.write(t)
	data, err := read.File(t.Context(), "data", read.Options{Labels: s.labels})
	if err != nil || !data.Mapped() {
		t.Fatal("not mapped:", err)
	}
	t.Cleanup(func() { _ = data.Close() })
	return data
}

// overwrite fills the second half of the file with a byte.
func (s mappedSample) overwrite(with byte) error {
	file, err := os.OpenFile("data", os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(bytes.Repeat([]byte{with}, len(s.content)/2), int64(len(s.content)/2))
	return errors.Join(err, file.Close())
}

var fileChanges = map[string]func(mappedSample) error{
	"emptied":  func(mappedSample) error { return os.Truncate("data", 0) },
	"halved":   func(s mappedSample) error { return os.Truncate("data", int64(len(s.content)/2)) },
	"zeroed":   func(s mappedSample) error { return s.overwrite(0) },
	"nonsense": func(s mappedSample) error { return s.overwrite(0x3f) },
}

func saysChanged(err error) bool {
	return err != nil && strings.Contains(err.Error(), "data was rewritten or cut short")
}

func TestAFileThatChangesDuringAFitGivesNoModel(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4)) // so that other goroutines meet the fault too
	for kind, sample := range mappedSamples(t) {
		for how, change := range fileChanges {
			for name, o := range map[string]nadir.Options{
				"search": {}, "ridge": {L2: new(1e-3)}, "lasso": {L1: new(1e-3)}, "network": {Architecture: nadir.Architecture{Hidden: []int{3}}},
			} {
				data, once := sample.open(t), sync.OnceValue(func() error { return change(sample) })
				o.Target, o.Trace = sample.target, func(optimize.Result) { _ = once() }
				if name == "search" {
					o.Progress = func(string) { _ = once() }
				}
				if model, err := nadir.Fit(t.Context(), data, o); model != nil || !saysChanged(err) {
					t.Errorf("%s, %s, %s: got the error %v", kind, how, name, err)
				}
			}
		}
	}
}

func TestAllThatReadsAChangedFileSaysSo(t *testing.T) {
	ctx := t.Context()
	for kind, sample := range mappedSamples(t) {
		o := nadir.Options{Target: sample.target}
		model, err := nadir.Fit(ctx, sample.open(t), o)
		if err != nil {
			t.Fatal(err)
		}
		for how, change := range fileChanges {
			data := sample.open(t)
			if err := change(sample); err != nil {
				t.Fatal(err)
			}
			errs := make([]error, 7)
			_, errs[0] = nadir.CrossValidate(ctx, data, o)
			_, _, errs[1] = model.Predict(ctx, data)
			_, errs[2] = model.Evaluate(ctx, data)
			_, errs[3] = model.Confusion(ctx, data)
			_, errs[4] = model.HeldOut(ctx, data, o)
			_, errs[5] = model.Trails(ctx, data, o, 2)
			_, errs[6] = nadir.Objective(ctx, data, nadir.Options{Target: sample.target, L2: new(1.0)})
			for i, err := range errs {
				if !saysChanged(err) {
					t.Errorf("%s, %s: call %d gave %v", kind, how, i, err)
				}
			}
		}
	}
}

func TestProgressOnAChangedFileIsNotCheckpointed(t *testing.T) {
	sample := mappedSamples(t)["npy"]
	data, o := sample.open(t), nadir.Options{L2: new(1e-3)}
	o.Checkpoint, o.CheckpointEvery = nadir.CheckpointFile("progress"), time.Nanosecond
	if err := sample.overwrite(0); err != nil {
		t.Fatal(err)
	}
	_, err := nadir.Fit(t.Context(), data, o)
	if _, absent := os.Stat("progress"); absent == nil || !saysChanged(err) {
		t.Errorf("got %v, and of the checkpoint %v", err, absent)
	}
}

// A changer changes a file when it is first written to.
type changer struct{ change func() error }

func (c changer) Write(p []byte) (int, error) { return len(p), c.change() }

func TestAFileThatChangesWhileItIsReadIsRefused(t *testing.T) {
	ctx := t.Context()
	for kind, sample := range mappedSamples(t) {
		for how, change := range fileChanges {
			once := func() func() error { return sync.OnceValue(func() error { return change(sample) }) }
			errs := map[string]error{}

			sample.write(t)
			early := once()
			_, errs["opening"] = read.File(ctx, "data", read.Options{Progress: func(int64, int64) { _ = early() }})

			sample.write(t)
			if kind == "npy" { // the others are copied before anything is written
				_, errs["converting"] = read.Convert(ctx, changer{once()}, []string{"data"}, read.Options{}, "")
			}

			sample.write(t)
			between, size := once(), int64(len(sample.content))
			if err := os.WriteFile("more", sample.content, 0o600); err != nil {
				t.Fatal(err)
			}
			_, errs["joining"] = read.Files(ctx, []string{"data", "more"}, read.Options{Progress: func(done, _ int64) {
				if done > size {
					_ = between()
				}
			}})

			for doing, err := range errs {
				if !saysChanged(err) {
					t.Errorf("%s, %s, %s: got %v", kind, how, doing, err)
				}
			}
		}
	}
}

func TestAFileThatIsReplacedOrRemovedStillFits(t *testing.T) {
	data := mappedSamples(t)["npy"].open(t)
	if err := os.Rename("labels", "data"); err != nil {
		t.Fatal(err)
	}
	if _, err := nadir.Fit(t.Context(), data, nadir.Options{L2: new(1.0)}); err != nil {
		t.Error(err)
	}
}

func TestAChangeOnOneRankGivesNoRankAModel(t *testing.T) {
	sample := mappedSamples(t)["npy"]
	for how, change := range fileChanges {
		shares := []*table.Table{sample.open(t), sample.open(t)} // only the second is of the file that is now so named
		if err := change(sample); err != nil {
			t.Fatal(err)
		}
		models := make([]*nadir.Model, 2)
		err := cluster.Run(2, func(g *cluster.Group) (err error) {
			models[g.Rank()], err = nadir.Fit(t.Context(), shares[g.Rank()], nadir.Options{L2: new(1.0), Ranks: g})
			return err
		})
		if models[0] != nil || models[1] != nil || !saysChanged(err) {
			t.Errorf("%s: got %v", how, err)
		}
	}
}

package memory

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"testing"
)

const megabyte = 1e6

func limitTo(t *testing.T, bytes int64) {
	t.Helper()
	SetLimit(bytes)
	t.Cleanup(func() { SetLimit(0) })
}

func TestCheckCountsWhatIsInUseAndNotGarbage(t *testing.T) {
	if err := Check("work", 1e18); err != nil {
		t.Errorf("with no limit: %v", err)
	}
	limitTo(t, 100*megabyte)
	held := make([]byte, 60*megabyte)
	if err := Check("work", 50*megabyte); err == nil || !strings.HasPrefix(err.Error(), "work needs at least 50 MB of memory") {
		t.Errorf("with 60 MB in use: %v", err)
	}
	runtime.KeepAlive(held)
	if err := Check("work", 50*megabyte); err != nil {
		t.Errorf("with 60 MB of garbage: %v", err)
	}
}

func TestOnlyLargeWorkTakesTurns(t *testing.T) {
	limitTo(t, 100*megabyte)
	if _, err := Reserve(t.Context(), "work", 200*megabyte, 200*megabyte, nil); !errors.As(err, new(*Error)) {
		t.Errorf("too much work: %v", err)
	}
	shrunk := false
	release, err := Reserve(t.Context(), "work", 30*megabyte, 60*megabyte, func() { shrunk = true })
	if err != nil {
		t.Fatal(err)
	}
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Reserve(impatient, "work", 30*megabyte, 60*megabyte, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("large work did not wait: %v", err)
	}
	if _, err := Reserve(impatient, "work", 1, 1, nil); err != nil {
		t.Errorf("small work waited: %v", err)
	}
	if release(); !shrunk || len(turn) > 0 {
		t.Error("the turn was not given back")
	}
}

func TestALargeHeapOfNumbersGrowsLeast(t *testing.T) {
	for _, c := range []struct {
		live, scanned float64
		want          int
	}{{0, 0, 800}, {50 << 20, 1 << 20, 100}, {256 << 20, 1 << 20, 50}, {4 << 30, 1 << 20, 10}, {4 << 30, 3 << 30, 100}} {
		if got := growth(c.live, c.scanned); got != c.want {
			t.Errorf("a heap of %g bytes, %g with pointers, may grow by %d%%, want %d%%", c.live, c.scanned, got, c.want)
		}
	}
}

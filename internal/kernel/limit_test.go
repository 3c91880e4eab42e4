//go:build unix

package kernel_test

import (
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/linear"
	"github.com/nadir/nadir/matrix"
)

// BenchmarkPass reports a value-and-gradient pass as a share of its limit: the
// larger of the data's bytes over the bandwidth, and the two products'
// operations over the peak. Both are measured on as many threads as the pass has.
func BenchmarkPass(b *testing.B) {
	if !kernel.Peak(0) {
		b.Skip("the peak is measured only on amd64")
	}
	for _, c := range []struct {
		name                string
		family              linear.Family
		rows, cols, classes int
	}{
		{"fashion", linear.Softmax, 60_000, 784, 10},
		{"speech", linear.Softmax, 168_000, 78, 129},
		{"tall", linear.Logistic, 1_000_000, 100, 2},
	} {
		b.Run(c.name, func(b *testing.B) {
			f := randomFunction(b, c.family, c.rows, c.cols, c.classes)
			x := make([]float64, len(f.Start))
			for i := range x {
				x[i] = rand.NormFloat64() / math.Sqrt(float64(c.cols))
			}
			pass := math.Inf(1)
			for b.Loop() {
				pass = min(pass, seconds(func() {
					if _, err := f.Problem.At(b.Context(), x); err != nil {
						b.Fatal(err)
					}
				}))
			}
			values, bandwidth, peak := float64(c.rows*c.cols), bandwidth(), peak()
			limit := max(4*values/bandwidth, 4*values*float64(f.Outputs)/peak)
			b.ReportMetric(1e9*pass, "ns/op")
			b.ReportMetric(bandwidth/1e9, "GB/s")
			b.ReportMetric(peak/1e9, "GFLOP/s")
			b.ReportMetric(100*limit/pass, "%limit")
		})
	}
}

// randomFunction returns a model's objective on float32 data.
func randomFunction(b *testing.B, family linear.Family, rows, cols, classes int) *linear.Function {
	b.Helper()
	values, y := make([]float32, rows*cols), make([]float64, rows)
	for i := range values {
		values[i] = rand.Float32()
	}
	for i := range y {
		y[i] = float64(rand.IntN(classes))
	}
	x, err := matrix.NewDense(rows, cols, values)
	if err != nil {
		b.Fatal(err)
	}
	fitter, err := linear.NewFitter(b.Context(), linear.Data{X: x, Y: y}, linear.Options{Family: family})
	if err != nil {
		b.Fatal(err)
	}
	f, err := fitter.Function(1 / float64(rows))
	if err != nil {
		b.Fatal(err)
	}
	return f
}

// bandwidth is the bytes that the threads read from memory in a second, two streams each.
func bandwidth() float64 {
	const bytes = 512 << 20
	memory, threads := make([]float64, bytes/8), runtime.GOMAXPROCS(0)
	for i := range memory {
		memory[i] = 1
	}
	n := len(memory) / threads / 2
	return bytes / fastest(5, func(i int) {
		own := memory[2*n*i:]
		kernel.Dot(own[:n], own[n:2*n])
	})
}

// peak is the float64 operations that the threads do in a second.
func peak() float64 {
	const operations = 2e8
	return operations * float64(runtime.GOMAXPROCS(0)) / fastest(20, func(int) { kernel.Peak(operations) })
}

// fastest is the shortest of several times that the threads take to run task once each.
func fastest(tries int, task func(thread int)) float64 {
	best := math.Inf(1)
	for range tries {
		best = min(best, seconds(func() { kernel.Parallel(context.Background(), runtime.GOMAXPROCS(0), task) }))
	}
	return best
}

// seconds times a call. On one thread it counts processor time, which other programs disturb less.
func seconds(call func()) float64 {
	start, used := time.Now(), processorTime()
	call()
	if runtime.GOMAXPROCS(0) == 1 {
		return (processorTime() - used).Seconds()
	}
	return time.Since(start).Seconds()
}

func processorTime() time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		panic(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

package leastsq

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/nadir/nadir/autodiff"
	"github.com/nadir/nadir/optimize"
)

// A scene is a problem with a known truth, and measurements whose noise has a deviation of one.
type scene struct {
	Problem
	truth, start []float64
	residuals    int
	tape         autodiff.Tape
}

func span(first, count int) (indices []int) {
	for j := range count {
		indices = append(indices, first+j)
	}
	return indices
}

// guess adds a parameter, which starts about as far from the truth as the doubt.
func (s *scene) guess(random *rand.Rand, truth, doubt float64) {
	s.truth, s.start = append(s.truth, truth), append(s.start, truth+doubt*random.NormFloat64())
}

// measure adds a block whose data are what the truth predicts, with noise. The residual is the prediction less the data.
func (s *scene) measure(kind *Residual, parameters []int, noise []float64) {
	var at []float64
	for _, j := range parameters {
		at = append(at, s.truth[j])
	}
	data := must(s.tape.Record(func(all autodiff.Value) autodiff.Value {
		var x []autodiff.Value
		for j := range at {
			x = append(x, all.At(j))
		}
		return allResiduals(nil, kind.Func(x, slices.Repeat([]autodiff.Value{all.Const(0)}, len(noise)))).Add(all.Data(noise))
	}, at))
	s.Add(kind, parameters, data...)
	s.residuals += len(noise)
}

// reprojection is the camera of Bundler: a rotation by Rodrigues' formula, a translation, a focal length and two distortions.
func reprojection(x, seen []autodiff.Value) []autodiff.Value {
	w, shift, focal, k1, k2, point := x[0:3], x[3:6], x[6], x[7], x[8], x[9:12]
	dot := func(a, b []autodiff.Value) autodiff.Value {
		return a[0].Mul(b[0]).Add(a[1].Mul(b[1])).Add(a[2].Mul(b[2]))
	}
	square := dot(w, w)
	angle := square.Sqrt()
	cos, sinc := angle.Cos(), angle.Sin().Div(angle)
	along := dot(w, point).Mul(cos.Neg().Shift(1)).Div(square)
	var p [3]autodiff.Value
	for i := range p {
		j, k := (i+1)%3, (i+2)%3
		cross := w[j].Mul(point[k]).Sub(w[k].Mul(point[j]))
		p[i] = point[i].Mul(cos).Add(cross.Mul(sinc)).Add(w[i].Mul(along)).Add(shift[i])
	}
	u, v := p[0].Div(p[2]), p[1].Div(p[2])
	radius := u.Square().Add(v.Square())
	scale := radius.Mul(k1.Add(k2.Mul(radius))).Shift(1).Mul(focal)
	return []autodiff.Value{u.Mul(scale).Sub(seen[0]), v.Mul(scale).Sub(seen[1])}
}

// bundle has cameras around a cloud, each of whose points is seen by five. No camera is fixed, so the Jacobian has a lower rank.
func bundle(cameras, points int, loss Loss, outliers float64) *scene {
	s, random, kind := new(scene), rand.New(rand.NewPCG(1, 2)), &Residual{Func: reprojection, Loss: loss}
	add := func(truth, doubt float64) { s.guess(random, truth, doubt) }
	for c := range cameras {
		add(0.3*random.NormFloat64(), 0.03)
		add(5*float64(c)/float64(cameras)-2.5, 0.03)
		add(0.3*random.NormFloat64(), 0.03)
		add(0, 0.2)
		add(0, 0.2)
		add(8+4*random.Float64(), 0.2)
		add(800+400*random.Float64(), 30)
		add(-0.1, 0.05)
		add(0.02, 0.02)
	}
	for p := range points {
		for range 3 {
			add(6*random.Float64()-3, 0.3)
		}
		for _, c := range random.Perm(cameras)[:5] {
			noise := []float64{random.NormFloat64(), random.NormFloat64()}
			if random.Float64() < outliers {
				noise[0], noise[1] = 100*noise[0], 100*noise[1]
			}
			s.measure(kind, append(span(9*c, 9), span(9*cameras+3*p, 3)...), noise)
		}
	}
	return s
}

// street has cameras in a row, and points at depths of up to far times the nearest, each of which a few neighbours see.
func street(cameras, points int, far float64) *scene {
	s, random, kind := new(scene), rand.New(rand.NewPCG(1, 2)), &Residual{Func: reprojection}
	for c := range cameras {
		for range 3 {
			s.guess(random, 0.02*random.NormFloat64(), 0.005)
		}
		for k, truth := range []float64{-0.5 * float64(c), 0, 0, 800, -0.1, 0.02} {
			s.guess(random, truth, []float64{0.03, 0.03, 0.03, 5, 0.01, 0.005}[k])
		}
	}
	for p := range points {
		views := 2 + random.IntN(4)
		first, depth := random.IntN(cameras-views+1), 4*math.Pow(far, random.Float64())
		s.guess(random, 0.5*float64(first)+depth*(random.Float64()-0.5), 0.01*depth)
		s.guess(random, depth*(random.Float64()-0.5), 0.01*depth)
		s.guess(random, depth, 0.05*depth)
		for _, c := range span(first, views) {
			s.measure(kind, append(span(9*c, 9), span(9*cameras+3*p, 3)...), []float64{random.NormFloat64(), random.NormFloat64()})
		}
	}
	return s
}

// The deviations of a measured move.
const metres, radians = 0.02, 0.005

// relativePose is where the second of two poses (x, y, heading) is seen from the first.
func relativePose(x, seen []autodiff.Value) []autodiff.Value {
	dx, dy, cos, sin := x[3].Sub(x[0]), x[4].Sub(x[1]), x[2].Cos(), x[2].Sin()
	turn := x[5].Sub(x[2]).Sub(seen[2].Scale(radians))
	return []autodiff.Value{
		cos.Mul(dx).Add(sin.Mul(dy)).Scale(1 / metres).Sub(seen[0]),
		cos.Mul(dy).Sub(sin.Mul(dx)).Scale(1 / metres).Sub(seen[1]),
		turn.Sin().Atan2(turn.Cos()).Scale(1 / radians),
	}
}

// poseGraph is a walk on the streets of a square town, which closes a loop wherever it has been before. It starts from
// dead reckoning. Further loops between any two poses make a graph that no order can factor sparsely.
func poseGraph(poses, further int) *scene {
	s, random, kind := &scene{truth: []float64{0, 0, 0}, start: []float64{0, 0, 0}}, rand.New(rand.NewPCG(3, 4)), &Residual{Func: relativePose}
	s.Fixed = span(0, 3)
	link := func(a, b int) {
		s.measure(kind, append(span(3*a, 3), span(3*b, 3)...), []float64{random.NormFloat64(), random.NormFloat64(), random.NormFloat64()})
	}
	advance := func(path []float64, forward, turn float64) []float64 {
		last := path[len(path)-3:]
		return append(path, last[0]+forward*math.Cos(last[2]+turn), last[1]+forward*math.Sin(last[2]+turn), last[2]+turn)
	}
	visited, edge := map[[2]int]int{}, math.Sqrt(float64(poses))/3
	for i := 1; i < poses; {
		turn := math.Pi / 2 * []float64{0, 0, 0, 0, 1, -1, 2}[random.IntN(7)]
		path := advance(s.truth, 1, turn)
		x, y := path[3*i], path[3*i+1]
		if max(math.Abs(x), math.Abs(y)) > edge {
			continue
		}
		s.truth, s.start = path, advance(s.start, 1+metres*random.NormFloat64(), turn+radians*random.NormFloat64())
		link(i-1, i)
		corner := [2]int{int(math.Round(x)), int(math.Round(y))}
		if before, ok := visited[corner]; ok {
			link(before, i)
		}
		visited[corner] = i
		i++
	}
	for range further {
		a := random.IntN(poses)
		link(a, (a+1+random.IntN(poses-1))%poses)
	}
	return s
}

// reducedChiSquare is near one at the true minimum.
func (s *scene) reducedChiSquare(f float64) float64 { return 2 * f / float64(s.residuals-len(s.truth)) }

// BenchmarkSolve has 30,000 parameters in each scene, and a tenth of that to show how time and memory grow.
func BenchmarkSolve(b *testing.B) {
	for _, c := range []struct {
		name  string
		scene func() *scene
	}{
		{"bundle/3000", func() *scene { return bundle(10, 970, Loss{}, 0) }},
		{"bundle/30000", func() *scene { return bundle(100, 9700, Loss{}, 0) }},
		{"bundle/huber", func() *scene { return bundle(100, 9700, Loss{Huber, 2.5}, 0.02) }},
		{"bundle/cauchy", func() *scene { return bundle(100, 9700, Loss{Cauchy, 2.5}, 0.02) }},
		{"bundle/cameras", func() *scene { return bundle(800, 7600, Loss{}, 0) }},
		{"bundle/street", func() *scene { return street(200, 9400, 300) }},
		{"poses/3000", func() *scene { return poseGraph(1000, 0) }},
		{"poses/30000", func() *scene { return poseGraph(10_000, 0) }},
		{"poses/tangled", func() *scene { return poseGraph(10_000, 10_000) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			s := c.scene()
			var held uint64
			options := Options{Trace: func(r optimize.Result) {
				if r.Iterations == 1 {
					var memory runtime.MemStats
					runtime.GC()
					runtime.ReadMemStats(&memory)
					held = memory.HeapAlloc
				}
			}}
			for b.Loop() {
				result, err := Solve(b.Context(), &s.Problem, s.start, options)
				if err != nil {
					b.Error(err)
				}
				b.ReportMetric(float64(result.Iterations), "iterations")
				b.ReportMetric(s.reducedChiSquare(result.F), "χ²/dof")
			}
			b.ReportMetric(float64(held)/1e6, "MB-held")
		})
	}
}

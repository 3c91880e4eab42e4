package report

import (
	"math"
	"testing"

	"github.com/nadir/nadir/validate"
)

// Half the rows predict 1 and half 2. Of each kind, half have the target 0 and weight 3, and half the target 8.
func TestMeansArePooledByWeight(t *testing.T) {
	var p validate.Predictions
	for i := range 80 {
		p.Values, p.Y, p.Weights = append(p.Values, float64(2-i/40)), append(p.Y, float64(i%2*8)), append(p.Weights, float64(3-i%2*2))
	}
	points, bars := poolMeans(p)
	reach := 1.96 * math.Sqrt(40*36) / 80
	if len(points) != 2 || math.Abs(points[0].X-1)+math.Abs(points[0].Y-2)+math.Abs(bars[1].Y-2-reach) > 1e-12 {
		t.Errorf("got %v with the bars %v", points, bars)
	}
}

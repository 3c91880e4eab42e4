package neural

import (
	"fmt"
	"image"
	"math"
)

// Filters draws the first layer's weights as a grid with a tile for each unit.
// A tile has the features row after row, width to a row; a width of 0 asks for a square.
// Zero is grey, and a unit's largest weight is white, or black if it is negative.
func (m *Model) Filters(width int) (*image.Gray, error) {
	features, first := len(m.Center), m.Layers[0]
	if width == 0 {
		width = rootAbove(features)
	}
	if width < 0 || width > features {
		return nil, fmt.Errorf("%d features cannot be drawn %d to a row", features, width)
	}
	units, height := len(first.Bias), (features+width-1)/width
	across := rootAbove(units)
	down := (units + across - 1) / across
	picture := image.NewGray(image.Rect(0, 0, across*(width+1)+1, down*(height+1)+1))
	for unit := range units {
		weight := func(j int) float64 {
			if m.Scale[j] == 0 {
				return 0
			}
			return first.Weights[j*units+unit]
		}
		largest := math.SmallestNonzeroFloat64
		for j := range features {
			largest = max(largest, math.Abs(weight(j)))
		}
		left, top := 1+unit%across*(width+1), 1+unit/across*(height+1)
		for j := range features {
			picture.Pix[picture.PixOffset(left+j%width, top+j/width)] = uint8(math.Round(127.5 * (1 + weight(j)/largest)))
		}
	}
	return picture, nil
}

func rootAbove(n int) int { return int(math.Ceil(math.Sqrt(float64(n)))) }

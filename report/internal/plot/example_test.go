package plot_test

import (
	"fmt"

	"github.com/nadir/nadir/report/internal/plot"
)

func ExampleChart_Draw() {
	chart := plot.Chart{X: plot.Axis{Max: 2, Whole: true}, Y: plot.Axis{Max: 1}}
	chart.Add("", plot.Line, "", plot.Point{X: 0, Y: 0}, plot.Point{X: 2, Y: 1})
	drawing := chart.Draw()
	fmt.Println(drawing.XTicks, drawing.Paths[0].Data)
	// Output: [{0.0% 0} {50.0% 1} {100.0% 2}] M0 2000l0 0 2000 -2000
}

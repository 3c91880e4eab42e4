package formula_test

import (
	"context"
	"fmt"
	"log"

	"github.com/nadir/nadir/formula"
	"github.com/nadir/nadir/optimize"
)

func Example() {
	problem, start, names, err := formula.Compile("(1-x)^2 + 100*(y-x^2)^2", "x=-1.2,y=1")
	if err != nil {
		log.Fatal(err)
	}
	result, err := optimize.Minimize(context.Background(), problem, start, optimize.Newton{}, optimize.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s %.6f\n", names, result.X)
	// Output: [x y] [1.000000 1.000000]
}

func ExampleError() {
	_, err := formula.Parse("(1-x)^2 + 100(y-x^2)^2")
	fmt.Println(err)
	// Output:
	// character 14 of the formula: an operator such as * is missing before "("
	//   (1-x)^2 + 100(y-x^2)^2
	//                ^
}

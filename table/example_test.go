package table_test

import (
	"fmt"
	"log"
	"math"

	"github.com/nadir/nadir/table"
)

func ExampleLearn() {
	t, err := table.New(
		table.Numbers("id", []float64{1, 2, 3}),
		table.Numbers("mass", []float64{3750, math.NaN(), 5200}),
		table.Texts("island", []string{"Dream", "Biscoe", "Dream"}),
		table.Texts("species", []string{"Adelie", "Gentoo", "Gentoo"}),
	)
	if err != nil {
		log.Fatal(err)
	}
	encoding, decisions, err := table.Learn(t, table.Options{Reserved: []string{"species"}})
	if err != nil {
		log.Fatal(err)
	}
	for _, d := range decisions {
		fmt.Println(d.Column, d.Kind)
	}
	fmt.Println(encoding.Names())
	// Output:
	// id identifier
	// mass number
	// island category
	// [mass mass=(missing) island=Biscoe island=Dream]
}

func ExampleEncoding_Record() {
	encoding := &table.Encoding{Fields: []table.Field{
		{Name: "mass"},
		{Name: "island", Levels: []string{"Biscoe", "Dream"}},
	}}
	names := encoding.Names()
	err := encoding.Record(map[string]any{"island": "Dream", "mass": 4100}, func(feature int, value float64) {
		fmt.Println(names[feature], value)
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// mass 4100
	// island=Dream 1
}

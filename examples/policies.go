//go:build ignore

// This program simulates policies.csv: go run policies.go > policies.csv
package main

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"
)

func main() {
	source := rand.NewPCG(1, 2)
	random := rand.New(source)
	areas, crowding := []string{"city", "country", "town"}, []float64{1.5, 1, 1.2}
	fmt.Println("age,power,area,years,claims,cost")
	for range 8000 {
		age, power, area := 18+random.IntN(63), 40+5*random.IntN(25), random.IntN(len(areas))
		years := min(float64(1+random.IntN(20))/10, 1)
		rate := 0.15 * crowding[area] * (1 + 3*math.Exp(float64(18-age)/7))
		care := distuv.Gamma{Alpha: 2, Beta: 2, Src: source}.Rand() // which no column shows
		claims, cost := distuv.Poisson{Lambda: years * rate * care, Src: source}.Rand(), 0.0
		for range int(claims) {
			cost += 1000 * math.Exp(0.008*float64(power-100)) * distuv.Gamma{Alpha: 2, Beta: 2, Src: source}.Rand()
		}
		fmt.Printf("%d,%d,%s,%g,%g,%.0f\n", age, power, areas[area], years, claims, cost)
	}
}

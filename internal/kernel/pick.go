package kernel

// Pick returns the values at some places, or nil if there are no values.
func Pick[T any](values []T, places []int) []T {
	if values == nil {
		return nil
	}
	picked := make([]T, len(places))
	for at, place := range places {
		picked[at] = values[place]
	}
	return picked
}

// UpTo returns the numbers from 0 to n − 1.
func UpTo(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

// Package lists has what package slices lacks: mapping, filtering, and lists in messages.
package lists

import (
	"fmt"
	"slices"
	"strings"
)

// Map applies a function to each value.
func Map[From, To any](values []From, one func(From) To) []To {
	mapped := make([]To, len(values))
	for i, v := range values {
		mapped[i] = one(v)
	}
	return mapped
}

// Filter returns a copy with the values to keep.
func Filter[T any](values []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(values), func(v T) bool { return !keep(v) })
}

// UpTo returns the numbers from 0 to n − 1.
func UpTo(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// Join puts commas between names.
func Join[T ~string](names []T) string {
	return strings.Join(Map(names, func(name T) string { return string(name) }), ", ")
}

// Brief is [Join] for a list that may be too long for a message.
func Brief(items []string) string {
	const most = 6
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", Join(items[:most]), len(items)-most)
	}
	return Join(items)
}

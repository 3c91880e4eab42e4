//go:build !linux && !darwin

package kernel

import "testing"

func fenced[T any](_ *testing.T, n int, _ bool) (memory []T, free func()) {
	return make([]T, n), func() {}
}

package dataset

import (
	"testing"

	"github.com/nadir/nadir/table"
)

func TestTooManyCoefficientsAreRefused(t *testing.T) {
	s := Schema{Encoding: &table.Encoding{Numbered: &table.Numbered{Count: 1e6}}, Classes: make([]string, 200)}
	if err := s.checkSize(); err != nil {
		t.Error(err)
	}
	if s.Classes = make([]string, 201); s.checkSize() == nil {
		t.Error("accepted 201 million coefficients")
	}
}

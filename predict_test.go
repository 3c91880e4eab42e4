package nadir_test

import (
	"strings"
	"testing"

	"github.com/nadir/nadir"
)

func TestANilTableIsAnError(t *testing.T) {
	model := must(nadir.Load("testdata/v1/sparse.json"))
	_, _, predicting := model.Predict(t.Context(), nil)
	_, evaluating := model.Evaluate(t.Context(), nil)
	_, counting := model.Confusion(t.Context(), nil)
	for _, err := range []error{predicting, evaluating, counting} {
		if err == nil || !strings.Contains(err.Error(), "no table") {
			t.Errorf("got %v", err)
		}
	}
}

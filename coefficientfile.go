package nadir

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/nadir/nadir/internal/dataset"
)

// coefficients are one output's, as the model file has them: a list of them
// all or, if At is set, an object with those that are not zero.
type coefficients struct {
	At     []int   `json:"at"`
	Values numbers `json:"values"`
}

// compress takes the short form, if that is allowed and most of the list is zeros.
func compress(list []float64, allowed bool) coefficients {
	if !allowed {
		return coefficients{Values: list}
	}
	short := coefficients{At: []int{}, Values: numbers{}}
	for j, value := range list {
		if value != 0 {
			short.At, short.Values = append(short.At, j), append(short.Values, value)
		}
	}
	if 4*len(short.At) >= len(list) {
		return coefficients{Values: list}
	}
	return short
}

// expand returns a full list for each output.
func expand(outputs []coefficients, features int) ([][]float64, error) {
	full, room := make([][]float64, len(outputs)), dataset.MostCoefficients
	for _, c := range outputs {
		if c.At != nil {
			room -= features
		}
		if room < 0 {
			return nil, fmt.Errorf("%d features times %d outputs is past the limit of %d coefficients",
				features, len(outputs), dataset.MostCoefficients)
		}
	}
	for k, c := range outputs {
		if c.At == nil {
			full[k] = c.Values
			continue
		}
		full[k] = make([]float64, features)
		for e, j := range c.At {
			if j < 0 || j >= features || e > 0 && j <= c.At[e-1] {
				return nil, fmt.Errorf("coefficient %d is repeated, out of order, or not among the %d features", j, features)
			}
			full[k][j] = c.Values[e]
		}
	}
	return full, nil
}

// shortForm has coefficients' fields without its methods.
type shortForm coefficients

func (c coefficients) MarshalJSON() ([]byte, error) {
	if c.At == nil {
		return json.Marshal(c.Values)
	}
	return json.Marshal(shortForm(c))
}

func (c *coefficients) UnmarshalJSON(text []byte) error {
	if !bytes.HasPrefix(text, []byte("{")) {
		return c.Values.UnmarshalJSON(text)
	}
	if err := json.Unmarshal(text, (*shortForm)(c)); err != nil {
		return err
	}
	if c.At == nil || len(c.At) != len(c.Values) || slices.Contains(text, 'n') {
		return errors.New("a sparse list of coefficients does not have one place for each value")
	}
	return nil
}

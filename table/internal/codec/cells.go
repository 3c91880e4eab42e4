package codec

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/nadir/nadir/table/internal/store"
)

// SecondsInDay ignores leap seconds, as every format does.
const SecondsInDay = 24 * 60 * 60

// AddDecimal adds n divided by 10 to the power of scale.
func AddDecimal(c *store.Cells, n *big.Int, scale int32) {
	const mostDigits = 76 // that Arrow has
	switch {
	case scale == 0:
		c.Add(n.String()) // databases keep identifiers so, and every digit counts
	case n.BitLen() <= 53 && scale > 0 && scale <= 22: // both are exact, so the quotient is correctly rounded
		c.AddNumber(float64(n.Int64()) / math.Pow10(int(scale)))
	default:
		value, _ := strconv.ParseFloat(fmt.Sprintf("%de%d", n, -scale), 64) // too large is infinite
		c.AddNumber(value)
	}
	if c.Written != nil && scale > 0 && scale <= mostDigits {
		power := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
		c.Written[len(c.Written)-1] = new(big.Rat).SetFrac(n, power).FloatString(int(scale))
	}
}

// SpellTimestamp writes the text that a date keeps beside its value.
func SpellTimestamp(t time.Time) string {
	return strings.TrimSuffix(t.UTC().Format("2006-01-02 15:04:05.999999999"), " 00:00:00")
}

// FromFloat16 decodes a float16. npyio's own type loses the subnormal ones, below 6e-5.
func FromFloat16(bits uint16) float64 {
	const exponent = 0x7c00
	// In the fields of a float32, the same bits differ only in the exponent's bias.
	wide := uint32(bits&0x8000)<<16 | uint32(bits&0x7fff)<<13
	if bits&exponent == exponent {
		wide |= 0xff << 23 // infinite or NaN
	}
	return float64(math.Float32frombits(wide)) * 0x1p112
}

// Nested names a member or an item of a value: address.town, scores.1.
func Nested(parent, name string) string {
	if parent == "" || name == "" {
		return parent + name
	}
	return parent + "." + name
}

// VectorFields are those of Spark's VectorUDT. A dense vector has only a type and values.
var VectorFields = []string{"type", "size", "indices", "values"}

// Filled counts the cells that are not blank.
func Filled(cells []string) (n int) {
	for _, cell := range cells {
		if strings.TrimSpace(cell) != "" {
			n++
		}
	}
	return n
}

package read

import (
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/nadir/nadir/table/internal/store"
)

const secondsInDay = 24 * 60 * 60

// version1 reports whether the rows are for a model that was trained before declared types were read.
func (o Options) version1() bool { return o.model().Version1 }

// pandasTypes returns what the metadata that pandas adds to a file says of each column.
func pandasTypes(metadata string) map[string]store.Type {
	types := map[string]store.Type{}
	for _, column := range gjson.Get(metadata, "columns").Array() {
		switch name, kind := column.Get("field_name").Str, column.Get("pandas_type").Str; {
		case kind == "categorical":
			types[name] = store.Categories
		case kind == "unicode" || column.Get("numpy_type").Str == "str":
			types[name] = store.Strings
		}
	}
	for _, index := range gjson.Get(metadata, "index_columns").Array() {
		types[index.Str] = store.RowLabels // a range of row numbers has no column, and no name here
	}
	return types
}

// addFloat32 adds the shortest decimal that stands for v, as a text file would have it: 0.1, not 0.100000001.
func addFloat32(c *store.Cells, v float32) {
	var digits [32]byte
	value, length := store.Scan(strconv.AppendFloat(digits[:0], float64(v), 'g', -1, 32))
	if length == 0 { // not finite
		value = float64(v)
	}
	c.AddNumber(value)
}

func addUnsigned(c *store.Cells, n uint64) {
	if n > math.MaxInt64 {
		c.Add(strconv.FormatUint(n, 10))
	} else {
		c.AddInteger(int64(n))
	}
}

// addDecimal adds n divided by 10 to the power of scale.
func addDecimal(c *store.Cells, n *big.Int, scale int32) {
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

func addBytes(c *store.Cells, b []byte) {
	if utf8.Valid(b) {
		c.Add(string(b))
	} else {
		c.Add("x" + hex.EncodeToString(b))
	}
}

// sinceEpoch returns the time that is n units, each a second or less, after 1970 began.
func sinceEpoch(n int64, unit time.Duration) time.Time {
	inSecond := int64(time.Second / unit)
	return time.Unix(n/inSecond, n%inSecond*int64(unit)).UTC()
}

// spellTimestamp and spellDuration write the text that a date or a time keeps beside its value.
func spellTimestamp(t time.Time) string {
	return strings.TrimSuffix(t.UTC().Format("2006-01-02 15:04:05.999999999"), " 00:00:00")
}

func spellDuration(n int64, unit time.Duration) string {
	sign := ""
	if n < 0 {
		sign, n = "-", -n
	}
	t := sinceEpoch(n, unit)
	return fmt.Sprintf("%s%02d%s", sign, t.Unix()/3600, t.Format(":04:05.999999999"))
}

func timestampStorage(unit time.Duration, inUTC bool) string {
	name := "timestamp[us"
	if unit == time.Nanosecond {
		name = "timestamp[ns"
	}
	if inUTC {
		name += ", tz=UTC"
	}
	return name + "]"
}

package store

import (
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"time"
	"unicode/utf8"
)

// Widen returns the shortest decimal that stands for v, as a text file would have it: 0.1, not 0.100000001.
func Widen(v float32) float64 {
	var digits [32]byte
	if value, length := Scan(strconv.AppendFloat(digits[:0], float64(v), 'g', -1, 32)); length > 0 {
		return value
	}
	return float64(v) // not finite
}

// AddUnsigned is [Cells.AddInteger] for a number with no sign.
func (c *Cells) AddUnsigned(n uint64) {
	if n > math.MaxInt64 {
		c.Add(strconv.FormatUint(n, 10))
	} else {
		c.AddInteger(int64(n))
	}
}

// SpellBytes returns bytes as they are if they are text, and otherwise in hexadecimal.
func SpellBytes(b []byte) string {
	if utf8.Valid(b) {
		return string(b)
	}
	return "x" + hex.EncodeToString(b)
}

// SinceEpoch returns the time that is n units, each a second or less, after 1970 began.
func SinceEpoch(n int64, unit time.Duration) time.Time {
	inSecond := int64(time.Second / unit)
	return time.Unix(n/inSecond, n%inSecond*int64(unit)).UTC()
}

// SpellDuration writes the text that a length of time keeps beside its value.
func SpellDuration(n int64, unit time.Duration) string {
	sign := ""
	if n < 0 {
		sign, n = "-", -n
	}
	t := SinceEpoch(n, unit)
	return fmt.Sprintf("%s%02d%s", sign, t.Unix()/3600, t.Format(":04:05.999999999"))
}

// Hours returns the value that a duration's spelling is read as.
func Hours(d time.Duration) float64 { return math.Copysign(seconds(d.Abs()), float64(d)) / 3600 }

// Days returns the value that a time's spelling in RFC 3339 is read as. It fails for a year whose value depends on the column.
func Days(t time.Time) (days float64, ok bool) {
	year, month, day := t.Date()
	_, zone := t.Zone()
	midnight := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	sinceMidnight := seconds(t.Sub(midnight)+time.Duration(zone)*time.Second) - float64(zone/60*60)
	return (float64(midnight.Unix()) + sinceMidnight) / secondsInDay, year >= 1600 && year < 2300
}

// seconds rounds as [parseClock] does.
func seconds(d time.Duration) float64 { return float64(d/time.Minute*60) + float64(d%time.Minute)/1e9 }

// ParseISO is a quick way to read the dates that programs write. It fails for any other.
func ParseISO(text string) (days float64, ok bool) {
	layout := time.DateOnly
	switch n := len(layout); {
	case len(text) < n || text[4] != '-':
		return 0, false
	case len(text) == n:
	case text[n] == ' ':
		layout = time.DateTime
	case len(text) == len(time.DateTime):
		layout = "2006-01-02T15:04:05"
	default:
		layout = time.RFC3339
	}
	t, err := time.Parse(layout, text)
	days, ok = Days(t)
	return days, ok && err == nil
}

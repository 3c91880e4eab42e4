package store

import "strings"

var (
	// inDays matches what pandas and Python print: -1 days +23:00:00 is an hour below zero.
	inDays = Pattern(`^(-?\d+) days?(?:,? \+?(\d\d?):([0-5]\d):([0-5]\d(?:\.\d+)?))?$`)
	// inHours matches 1000:30:00 and -0:30:00, which no clock shows.
	inHours = Pattern(`^(-?)()(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)$`)
	// inISO matches P1DT2H30M0S, of ISO 8601, whose days pandas signs as it does above.
	inISO = Pattern(`^(-?)P(?:(-?\d+)D)?T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?$`)
)

// parseDuration reads a length of time, or else a time of day as the time since midnight.
func parseDuration(text string) (c clock, ok bool) {
	if c, ok = parseClock(text); ok {
		return c, true
	}
	var m []string // the sign, days, hours, minutes and seconds, from 1
	switch {
	case strings.Contains(text, " day"):
		if m = inDays().FindStringSubmatch(text); m != nil {
			m = append([]string{"", ""}, m[1:]...)
		}
	case strings.Contains(text, ":"):
		m = inHours().FindStringSubmatch(text)
	case strings.Contains(text, "T") && !strings.HasSuffix(text, "T"):
		m = inISO().FindStringSubmatch(text)
	}
	if m == nil {
		return clock{}, false
	}
	c = clock{hasSeconds: true}
	for k, unit := range []float64{secondsInDay, 3600, 60, 1} {
		part, _ := Parse(m[k+2]) // 0 if it is absent
		c.seconds += unit * part
	}
	if m[1] == "-" {
		c.seconds = -c.seconds
	}
	return c, true
}

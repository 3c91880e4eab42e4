package store

import "strings"

var (
	// inDays matches what pandas and Python print: -1 days +23:00:00 is an hour below zero.
	inDays = Pattern(`^()(-?\d+) days?(?:,? \+?(\d\d?):([0-5]\d):([0-5]\d(?:\.\d+)?))?$`)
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
		m = inDays().FindStringSubmatch(text)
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

// A clock is a time of day, or a duration such as 125:30.
type clock struct {
	seconds    float64
	hours      int
	hasSeconds bool
}

var clockPattern = Pattern(`(?i)^(\d{1,3}):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))? ?(?:([ap])\.?m\.?)? ?` +
	`(?:Z|UTC|GMT)?(?:([-+])(\d\d):?(\d\d)?)?(?: UTC)?$`)

func parseClock(text string) (c clock, ok bool) {
	if len(text) == 8 && text[2] == '.' && text[5] == '.' { // as in Italy and Finland
		text = strings.ReplaceAll(text, ".", ":")
	}
	if !strings.Contains(text, ":") {
		return c, false
	}
	m := clockPattern().FindStringSubmatch(text)
	if m == nil {
		return c, false
	}
	number := func(group int) float64 {
		v, _ := Parse(strings.Replace(m[group], ",", ".", 1)) // 0 for a part that is absent
		return v
	}
	c.hours, c.hasSeconds = int(number(1)), m[3] != ""
	if m[4] != "" {
		if c.hours > 12 {
			return c, false
		}
		if c.hours %= 12; strings.EqualFold(m[4], "p") {
			c.hours += 12
		}
	}
	zone := 3600*number(6) + 60*number(7)
	if m[5] == "-" {
		zone = -zone
	}
	c.seconds = 3600*float64(c.hours) + 60*number(2) + number(3) - zone
	return c, true
}

// A timeSurvey sums up the words that may be times.
type timeSurvey struct {
	Cells                int
	TwoParts, ThreeParts firstRow
}

func (s *timeSurvey) observe(w word) bool {
	c, ok := parseDuration(w.text)
	if !ok {
		return false
	}
	if s.Cells += w.count; c.hasSeconds {
		s.ThreeParts.observe(w.first)
	} else {
		s.TwoParts.observe(w.first)
	}
	return true
}

func (s *timeSurvey) add(later timeSurvey, rows int) {
	s.Cells += later.Cells
	s.TwoParts.merge(later.TwoParts, rows)
	s.ThreeParts.merge(later.ThreeParts, rows)
}

func (in *interpreter) times() bool {
	s := in.Times
	// 30 days beside "never" is a level, as 10 mg is beside "placebo".
	areLevels := s.Cells < in.Words && in.Measures.Amounts.Cells >= s.Cells && !in.hints.trainedOn(Time)
	if !in.plausible(s.Cells) || !in.enough(s.Cells, Time, false) || areLevels {
		return false
	}
	if s.TwoParts > 0 && s.ThreeParts > 0 {
		in.doubt(max(s.TwoParts, s.ThreeParts), "where times have two parts and three, so minutes could be taken for hours; write them alike")
		return true
	}
	in.accept(Time, func(word string) (float64, bool) {
		c, ok := parseDuration(word)
		return c.seconds / 3600, ok
	})
	return true
}

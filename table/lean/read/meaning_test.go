package read

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/nadir/nadir/table"
)

// column makes a file whose column x has the cells, given as "a|b|c".
func column(cells string) string {
	return "x\tn\n" + strings.ReplaceAll(cells, "|", "\t1\n") + "\t1\n"
}

// understood returns the first feature of some cells under a model trained on others, or the error.
func understood(t *testing.T, training, cells string, o Options) string {
	t.Helper()
	o.Header = WithHeader
	first := Options{Header: WithHeader}
	if training == "" {
		training, first = cells, o
	}
	e, _, err := table.Learn(must(open(t, column(training), first)), table.Options{})
	if err != nil {
		return err.Error()
	}
	o.Like = e
	data, err := open(t, column(cells), o)
	if err != nil {
		return err.Error()
	}
	x, notes, err := e.Apply(data)
	if err != nil {
		return err.Error()
	}
	values := make([]float64, data.Rows())
	for row := range values {
		x.Row(row, func(j int, v float64) {
			if j == 0 {
				values[row] = v
			}
		})
	}
	return fmt.Sprint(values, notes)
}

func TestDatesAndAmounts(t *testing.T) {
	for _, c := range []struct {
		training, cells string
		Options
		want string
	}{
		{cells: "01/02/1970|13/01/1970", want: "[31 12]"},
		{cells: "01/02/70|01/13/70", want: "[1 12]"},
		{cells: "01/02/1970|01/03/1970", want: `line 2: column "x" has "01/02/1970", a date that could be dmy or mdy; give the order to read.Options.Dates`},
		{cells: "01/02/1970|01/03/1970", Options: Options{Dates: "mdy"}, want: "[1 2]"},
		{cells: "24/01/31|24/02/01|24/02/15", want: "could be dmy or ymd"},
		{cells: "24/01/31|24/02/01|24/02/15", Options: Options{Dates: "ymd"}, want: "[19753 19754 19768]"},
		{cells: "31/01/24|01/02/24|15/02/24", want: "[19753 19754 19768]"},
		{cells: "01/01/1970|01/01/1971", want: "[0 365]"},
		{cells: "13/01/1970|14/01/1970|01/15/1970", want: "read.Options.Dates"},
		{cells: "1970-01-02|1970-02-30|1970-01-03", want: `"1970-02-30", which is not a number`},
		{cells: "1970-01-02|25570|1970-01-03", want: "bare number among dates"},
		{cells: "1970-02|Mar 1970|01/1970", want: "[31 59 0]"},
		{cells: "1970-01-02T03:00:00+03:00|Fri, 2nd January 1970 12:00 PM", want: "[1 1.5]"},
		{cells: "18.00.00|01.30.00", want: "[18 1.5]"},
		{cells: "12:30 am|1:15 PM", want: "[0.5 13.25]"},
		{cells: "59:30|1:02:10", want: "minutes could be taken for hours"},
		{cells: "12.3%|0|5%", want: "[0.123 0 0.05]"},
		{cells: "12%|7|5%", want: "read.Options.Percent"},
		{cells: "12%|7|5%", Options: Options{Percent: "points"}, want: "[12 7 5]"},
		{cells: "$5|€5|$6", want: "one unit"},
		{cells: "1.200 €|955 €", want: "read.Options.Decimal"},
		{cells: "$1,200|$955|$ -", want: "[1200 955 0]"},
		{cells: "1.200|955|12.500", want: "read.Options.Decimal"},
		{cells: "1.200|955|12.5", want: "[1.2 955 12.5]"},
		{cells: "$5|$6|free", want: `line 4: column "x" has "free"`},

		{training: "13/01/1970", cells: "01/02/1970", want: `[31] [column "x" was taken for dates (day first), as in training`},
		{training: "13/01/1970", cells: "01/02/1970|01/13/1970", want: "[1 12] []"},
		{training: "1970-01-13", cells: "01/02/1970", want: "read.Options.Dates"},
		{training: "1970-01-13", cells: "25570", want: "in training it had dates"},
		{training: "5|6", cells: "1970-01-13", want: "in training it had bare numbers"},
		{training: "5|6", cells: "$7", want: "[7]"},
		{training: "£5|£6", cells: "$7", want: "in training it had amounts in £"},
		{training: "5%|6%", cells: "7", want: "read.Options.Percent"},
		{training: "5%|6%", cells: "7|8%", Options: Options{Percent: "points"}, want: "[0.07 0.08]"},
		{training: "5%|6%", cells: "0.07", Options: Options{Percent: "fraction"}, want: "[0.07]"},
		{training: "5|6", cells: "7%", want: "read.Options.Percent"},
		{training: "5|6", cells: "7%", Options: Options{Percent: "points"}, want: "[7]"},
		{training: "1,5|1.200", cells: "1,250", want: "[1.25]"},
		{training: "1,5|1.200", cells: "1.250", want: "read.Options.Decimal"},
		{training: "no|yes", cells: "NO|No.|maybe", want: `"NO" in column "x" was taken for "no" (2 in all)`},
	} {
		if got := understood(t, c.training, c.cells, c.Options); !strings.Contains(got, c.want) {
			t.Errorf("%q after %q: got %s, want %s", c.cells, c.training, got, c.want)
		}
	}
}

func TestAnySpellingOfADateGivesItsDay(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 0))
	for _, layout := range []string{
		time.DateOnly, time.DateTime, time.RFC3339Nano, time.RFC1123, time.RFC1123Z, "2006/1/2", "02/01/2006", "1/2/2006 3:04 PM",
		"02.01.06", "2. 1. 2006", "2-Jan-06", "January 2, 2006", "Monday, 2 January 2006", "2006年1月2日", "2006-01-02 15:04:05-07",
		time.ANSIC, time.UnixDate, time.RubyDate, "02Jan2006", "02Jan2006:15:04:05", "02/Jan/2006:15:04:05 -0700",
	} {
		days, cells := make([]float64, 60), make([]string, 60)
		for i := range days {
			day := r.IntN(30000) - 10000
			days[i], cells[i] = float64(day), time.Unix(0, 0).UTC().AddDate(0, 0, day).Format(layout)
		}
		if got := understood(t, "", strings.Join(cells, "|"), Options{}); got != fmt.Sprint(days, table.Notes{}) {
			t.Errorf("%s: %.150s", layout, got)
		}
	}
}

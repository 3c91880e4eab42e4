package table_test

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nadir/nadir/table"
)

// cellsOf spells a table as [file] takes it, with a # after the name of a column of numbers.
func cellsOf(data *table.Table) string {
	var columns []string
	for _, c := range data.Columns() {
		name, cells := c.Name(), make([]string, data.Rows())
		for row := range cells {
			cells[row] = c.Text(row)
		}
		if must(c.Numeric()) {
			name += "#"
		}
		columns = append(columns, name+":"+strings.Join(cells, "|"))
	}
	return strings.Join(columns, " ")
}

// cents is a decimal as libraries have them.
type cents struct{ n int }

func (c cents) Value() (driver.Value, error) {
	if c.n < 0 {
		return nil, errors.New("overdrawn")
	}
	return fmt.Sprintf("%d.%02d", c.n/100, c.n%100), nil
}

func TestFromStructsTakesEveryKindOfCell(t *testing.T) {
	type day time.Time
	type row struct {
		F32   float32
		Big   uint64
		Ptr   **int
		Null  sql.Null[int16]
		When  sql.NullTime
		Day   day
		Wait  time.Duration
		OK    bool
		Zip   string
		Land  sql.NullString
		Bytes []byte
		Cost  cents
		Addr  netip.Addr
		Any   any
	}
	noon := time.Date(1970, 1, 2, 13, 0, 0, 0, time.FixedZone("", 3600))
	data := must(table.FromStructs([]*row{{
		0.1, math.MaxUint64, new(new(-3)), sql.Null[int16]{V: 7, Valid: true}, sql.NullTime{Time: noon, Valid: true}, day(noon),
		90 * time.Minute, true, "10115", sql.NullString{String: "NA", Valid: true}, []byte("ab"), cents{150}, netip.IPv6Loopback(), 2.5,
	}, {Null: sql.Null[int16]{V: 7}}}))
	prints(t, cellsOf(data), "F32#:0.1|0 Big:18446744073709551615|0 Ptr#:-3| Null#:7| When#:1970-01-02T13:00:00+01:00| "+
		"Day#:1970-01-02T13:00:00+01:00| Wait#:01:30:00|00:00:00 OK:true|false Zip:10115| Land:NA| Bytes:ab| Cost#:1.50|0.00 "+
		"Addr:::1| Any#:2.5|")
	prints(t, must(must(data.Find("When")).Floats()), "[1.5 NaN]")
	prints(t, must(must(data.Find("Wait")).Floats()), "[1.5 0]")
}

// These three are shaped as in the libraries for decimals, for PostgreSQL and for nulls.
type (
	wholeDecimal struct{ n int }
	uuid         struct {
		Bytes [2]byte
		Valid bool
	}
	nullText struct{ sql.NullString }
)

func (d wholeDecimal) Value() (driver.Value, error) { return fmt.Sprint(d.n), nil }
func (u uuid) Value() (driver.Value, error)         { return fmt.Sprintf("%x", u.Bytes), nil }

func TestFromStructsTakesTheTypesOfLibraries(t *testing.T) {
	data := must(table.FromStructs([]struct {
		Pay wholeDecimal
		ID  uuid
		Zip nullText
	}{
		{wholeDecimal{50000}, uuid{[2]byte{0x12, 0x34}, true}, nullText{sql.NullString{String: "10115", Valid: true}}},
		{wholeDecimal{61000}, uuid{[2]byte{0xab, 0xcd}, true}, nullText{}},
		{wholeDecimal{47000}, uuid{[2]byte{0x0f, 0x1e}, true}, nullText{sql.NullString{String: "20095", Valid: true}}},
	}))
	prints(t, cellsOf(data), "Pay#:50000|61000|47000 ID:1234|abcd|0f1e Zip:10115||20095")
}

func TestARowIsRefusedIfItsCellIsOnAnotherScale(t *testing.T) {
	e := learn(must(table.FromStructs([]struct {
		Day     time.Time
		Seconds int
	}{{time.Unix(1.6e9, 0), 1}, {time.Unix(1.7e9, 0), 2}})), table.Options{})
	record := func(day, seconds any) error {
		return e.Record(map[string]any{"Day": day, "Seconds": seconds}, func(int, float64) {})
	}
	must(0, record(19000.5, 3))
	fails(t, record(1_700_000_000, 3), `"Day"`, "1700000000", "dates")
	fails(t, record("2024-01-31", 3*time.Second), `"Seconds"`, "00:00:03")
}

func TestFromStructsNamesItsColumns(t *testing.T) {
	type inner struct{ Hidden, Promoted int }
	type Address struct{ Town string }
	type row struct {
		sync.Mutex
		*inner
		Address `nadir:"home"`
		Work    *Address
		Hidden  int
		Tagged  int  `json:"other"          nadir:"body mass"`
		JSON    int  `json:"json,omitempty"`
		Secret  int  `json:"-"`
		Next    *row `nadir:"-"`
		private int
	}
	data := must(table.FromStructs([]*row{
		{inner: &inner{1, 2}, Address: Address{"Bath"}, Work: &Address{"York"}, Hidden: 3, Tagged: 4, JSON: 5, private: 6}, {},
	}))
	prints(t, cellsOf(data), "Promoted#:2| home.Town:Bath| Work.Town:York| Hidden#:3|0 body mass#:4|0 json#:5|0")
}

func TestFromStructsSaysWhatItCannotTake(t *testing.T) {
	type chain struct{ Next *chain }
	refusal := func(_ *table.Table, err error) error { return err }
	fails(t, refusal(table.FromStructs([]int{1})), "must be a struct", "int")
	fails(t, refusal(table.FromStructs([]struct{ x int }{{1}})), "no exported fields")
	fails(t, refusal(table.FromStructs([]struct{ Tags []string }{})), `"Tags"`, "[]string", `nadir:"-"`)
	fails(t, refusal(table.FromStructs([]chain{{}})), `"Next"`)
	fails(t, refusal(table.FromStructs([]*struct{ X int }{{1}, nil})), "row 2 is nil")
	fails(t, refusal(table.FromStructs([]struct{ X any }{{1}, {[]int{}}})), "row 2", `"X"`, "[]int")
	fails(t, refusal(table.FromStructs([]struct{ X cents }{{cents{-1}}})), "row 1", "overdrawn")
	fails(t, refusal(table.FromStructs([]struct {
		X int
		Y int `nadir:"X"`
	}{})), "two fields", `"X"`)
}

func TestStructFindsColumnsAsATableDoes(t *testing.T) {
	e := learn(file("mass:1|2", "island:a|b"), table.Options{})
	var features []float64
	visit := func(_ int, value float64) { features = append(features, value) }
	must(0, e.Struct(struct {
		Island string
		Unused chan int
		Mass   int
	}{Island: "b", Mass: 4}, visit))
	prints(t, features, "[4 1]")
	fails(t, e.Struct(struct{ Mass, Isle int }{}, visit), `no column "island"`, "Mass, Isle")
	fails(t, e.Struct(nil, visit), "nil")
}

// A row's dates and durations take a short cut, which must round as the reader of a column does.
func TestTimesInAStructHaveTheBitsOfThoseInATable(t *testing.T) {
	type row struct {
		At   time.Time
		Text string
		Wait time.Duration
	}
	r, rows := rand.New(rand.NewPCG(1, 2)), make([]row, 300)
	layouts := []string{time.DateOnly, time.DateTime, time.RFC3339, time.RFC3339Nano, "2006-01-02T15:04:05", "2006-01-02 15:04", "2 Jan 2006"}
	for i := range rows {
		at := time.Unix(r.Int64N(4e10)-2e10, r.Int64N(1e9)).In(time.FixedZone("", 900*(r.IntN(96)-48)))
		rows[i] = row{at, at.Format(layouts[i%len(layouts)]), time.Duration(r.Int64N(2e16) - 1e16)}
	}
	data := must(table.FromStructs(rows))
	e := learn(data, table.Options{})
	prints(t, e.Names(), "[At Text Wait]")
	for i, want := range rowsOf(apply(e, data)) {
		var got []float64
		must(0, e.Struct(&rows[i], func(_ int, value float64) { got = append(got, value) }))
		prints(t, got, fmt.Sprint(want))
	}
}

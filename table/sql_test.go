package table_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/nadir/nadir/table"
)

// A result is a database that answers every query with the same rows, and then its error.
type result struct {
	driver.Conn
	names, types []string
	rows         [][]driver.Value
	end          error
	closed       bool
}

func (r *result) Connect(context.Context) (driver.Conn, error) { return r, nil }
func (r *result) Driver() driver.Driver                        { return nil }
func (r *result) Columns() []string                            { return r.names }
func (r *result) ColumnTypeDatabaseTypeName(j int) string      { return r.types[j] }

func (r *result) QueryContext(context.Context, string, []driver.NamedValue) (driver.Rows, error) {
	return r, nil
}

func (r *result) Close() error {
	r.closed = true
	return nil
}

func (r *result) Next(row []driver.Value) error {
	if len(r.rows) == 0 {
		return r.end
	}
	copy(row, r.rows[0])
	r.rows = r.rows[1:]
	return nil
}

func query(t *testing.T, r *result) (*table.Table, error) {
	t.Helper()
	db := sql.OpenDB(r)
	defer func() { must(0, db.Close()) }()
	data, err := table.FromSQL(must(db.QueryContext(t.Context(), "select")))
	if !r.closed {
		t.Error("the rows are still open")
	}
	return data, err
}

func TestFromSQLFollowsTheTypesOfTheColumns(t *testing.T) {
	data := must(query(t, &result{
		names: []string{"n", "x", "total", "zip", "grade", "land", "ok", "at", ""},
		types: []string{"INT8", "FLOAT8", "NUMERIC", "varchar(5)", "ENUM", "TEXT", "BOOL", "TIMESTAMP", ""},
		rows: [][]driver.Value{
			{int64(1), 0.5, []byte("120"), []byte("10115"), "1.5", "NA", true, time.Unix(43200, 0).UTC(), []byte("2024-01-31")},
			make([]driver.Value, 9),
			{int64(2), 1e3, []byte("7"), "80331", "2.5", "EU", false, time.Unix(0, 0).UTC(), nil},
		},
		end: io.EOF,
	}))
	prints(t, cellsOf(data), "n#:1||2 x#:0.5||1000 total#:120||7 zip:10115||80331 grade:1.5||2.5 land:NA||EU ok:true||false "+
		"at#:1970-01-01T12:00:00Z||1970-01-01T00:00:00Z column9#:2024-01-31||")
	prints(t, must(must(data.Find("at")).Floats()), "[0.5 NaN 0]")
}

func TestFromSQLGivesTheFeaturesOfTheSameFile(t *testing.T) {
	data := must(query(t, &result{
		names: []string{"card", "total", "ok", "town"},
		types: []string{"INT8", "NUMERIC", "BOOL", "TEXT"},
		rows: [][]driver.Value{
			{int64(1<<62 + 1), []byte("1.50"), true, "Bath"},
			{int64(1<<62 + 2), nil, false, nil},
			{int64(1<<62 + 1), []byte("7"), nil, []byte("York")},
		},
		end: io.EOF,
	}))
	text := file("card:4611686018427387905|4611686018427387906|4611686018427387905", "total:1.50||7", "ok:true|false|",
		"town:Bath||York")
	got, want := learn(data, table.Options{}), learn(text, table.Options{})
	prints(t, got.Names(), fmt.Sprint(want.Names()))
	prints(t, rowsOf(apply(got, data)), fmt.Sprint(rowsOf(apply(want, text))))
}

func TestFromSQLGivesNoPartOfAResult(t *testing.T) {
	one := [][]driver.Value{{1, 2}}
	for cause, r := range map[string]*result{
		"connection lost":            {names: []string{"a", "b"}, rows: one, end: errors.New("connection lost")},
		`two columns are named "a"`:  {names: []string{"a", "a"}, rows: one, end: io.EOF},
		`row 1: column "b" has a []`: {names: []string{"a", "b"}, rows: [][]driver.Value{{1, []int{2}}}, end: io.EOF},
		"no columns":                 {end: io.EOF},
	} {
		r.types = make([]string, len(r.names))
		_, err := query(t, r)
		fails(t, err, cause)
	}
}

// Package spreadsheet keeps text in a CSV file from being run as a formula.
package spreadsheet

import (
	"regexp"
	"strconv"
	"strings"
)

// Where the comma is the decimal mark, a spreadsheet starts a cell after a semicolon, and may skip spaces and quotes.
var afterSemicolon = regexp.MustCompile(`;([\s"]*[=+@-])`)

// Text returns a cell with an apostrophe wherever a spreadsheet would begin a formula.
// It must be given the whole cell, since a formula may begin where two parts meet.
func Text(cell string) string {
	start := strings.TrimSpace(cell)
	if len(start) > 1 && strings.IndexByte("=+-@", start[0]) >= 0 && !isSignedNumber(start) {
		cell = "'" + cell
	}
	if strings.Contains(cell, ";") {
		return afterSemicolon.ReplaceAllString(cell, ";'$1")
	}
	return cell
}

// isSignedNumber takes either decimal mark, and not the -inf that a spreadsheet would look up as a name.
func isSignedNumber(cell string) bool {
	_, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	return err == nil && strings.Trim(cell, "+-.,eE0123456789") == ""
}

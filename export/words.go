package export

import "fmt"

// Unit says how an export takes a column that has the given [table.Field] unit.
func Unit(unit string) string {
	switch unit {
	case "date":
		return "days since 1970-01-01 UTC"
	case "time":
		return "hours"
	case "%":
		return "a fraction, so that 12% is 0.12"
	default:
		return fmt.Sprintf("an amount in %q", unit)
	}
}

// summary describes the model in a phrase, with users' text quoted.
func (p *predictor) summary() string {
	kind := "model"
	if len(p.later) > 0 {
		kind = "network"
	}
	t := p.Training()
	return fmt.Sprintf("a %s %s of %q, fitted to %d rows with the status %q", p.Family(), kind, p.Target(), t.Rows, t.Status)
}

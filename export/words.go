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
	var kind string
	switch {
	case p.reconstructs():
		kind = fmt.Sprintf("an autoencoder of %d codes", len(p.bias))
	case len(p.later) > 0:
		kind = fmt.Sprintf("a %s network for %q", p.Family(), p.Target())
	default:
		kind = fmt.Sprintf("a %s model of %q", p.Family(), p.Target())
	}
	return fmt.Sprintf("%s, fitted to %d rows with the status %q", kind, p.Training().Rows, p.Training().Status)
}

package main

import "github.com/nadir/nadir"

// describeInference says, in fit's account, what is known of the coefficients' uncertainty.
func (p *page) describeInference(m *nadir.Model) {
	if inference := m.Training().Inference; inference != nil && inference.Withheld != "" {
		p.linef("No standard errors: %s.", inference.Withheld)
		p.line()
	}
}

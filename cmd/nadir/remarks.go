package main

// describeRemarks says how cells were read, what was merged, and what looks too good.
func (p *page) describeRemarks(remarks []string) {
	for _, remark := range remarks {
		p.line(remark)
	}
	if len(remarks) > 0 {
		p.line()
	}
}

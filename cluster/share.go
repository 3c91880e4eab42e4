package cluster

// A Share is one rank's rows. All the rows are numbered from 0, rank after rank.
type Share struct {
	Ranks *Group
	First int // the number of this rank's first row
	Rows  int // on this rank
	Total int // on all
}

// Share places this rank's rows among the others'.
func (g *Group) Share(rows int) Share {
	s := Share{Ranks: g, Rows: rows}
	for rank, theirs := range Concat(g, []int{rows}) {
		if s.Total += theirs; rank < g.Rank() {
			s.First += theirs
		}
	}
	return s
}

// Find returns the place of a row in the share, if this rank holds it.
func (s Share) Find(row int) (place int, held bool) {
	return row - s.First, row >= s.First && row < s.First+s.Rows
}

// Own returns the places of those rows that this rank holds. Alone, that is rows itself.
func (s Share) Own(rows []int) []int {
	if s.Ranks == nil {
		return rows
	}
	own := []int{}
	for _, row := range rows {
		if place, held := s.Find(row); held {
			own = append(own, place)
		}
	}
	return own
}

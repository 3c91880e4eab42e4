package store

// Spellings is a list of texts that holds no pointers, so that it can lie in a file.
type Spellings struct {
	Text []byte  // one after another
	Ends []int64 // of each in Text
	// Repeats says that a text may be listed more than once.
	Repeats bool
}

// Len returns the number of texts.
func (s *Spellings) Len() int { return len(s.Ends) }

// At returns a copy of text k, counted from 0.
func (s *Spellings) At(k int) string {
	start := int64(0)
	if k > 0 {
		start = s.Ends[k-1]
	}
	return string(s.Text[start:s.Ends[k]])
}

// Append adds a text and returns its code, which counts from 1.
func (s *Spellings) Append(text string) int32 {
	s.Text = append(s.Text, text...)
	s.Ends = append(s.Ends, int64(len(s.Text)))
	return int32(len(s.Ends))
}

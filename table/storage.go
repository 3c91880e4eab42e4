package table

// A Storage is the type that a file gave a column's values, which [Column.Written] spells.
type Storage uint8

// A column is stored as text unless it came from Parquet.
const (
	StoredText Storage = iota
	StoredInteger
	StoredFloat
)

// Storage returns the type that the column had in its file.
func (c Column) Storage() Storage { return StoredText }

package atomicfile

import "os"

func openStream(path string) (*os.File, error) { return os.OpenFile(path, os.O_WRONLY, 0) }

// checkStream has no way to ask but to open, which the reader of a pipe would see.
func checkStream(string) error { return nil }

package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

// IsStream reports whether path leads to something that must not be replaced: a device,
// a pipe, or an open descriptor such as /dev/stdout, even one that is open on a file.
func IsStream(path string) bool {
	_, isStream, _ := follow(path)
	return isStream
}

// descriptorName matches a descriptor's name on macOS and on Linux. Its groups are the process and the number.
var descriptorName = regexp.MustCompile(`^(?:/dev|/proc/(\d+)(?:/task/\d+)?)/fd/(\d+)$`)

// follow returns where the links in path lead, which need not exist. It takes one link at a
// time, to stop at a descriptor: Linux shows that as a link to the file that it is open on.
func follow(path string) (target string, isStream bool, err error) {
	info, err := os.Stat(path) // this refuses a loop of links
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", false, err
	}
	special := err == nil && !info.Mode().IsRegular()
	for {
		directory, name := filepath.Split(path)
		directory, err := filepath.EvalSymlinks(directory + ".")
		if err != nil && !special { // Windows keeps its pipes in no directory
			return "", false, err
		} else if err == nil {
			path = filepath.Join(directory, name)
		}
		if absolute, _ := filepath.Abs(path); descriptorName.MatchString(absolute) {
			return absolute, true, nil
		}
		link, notLink := os.Readlink(path)
		if notLink != nil {
			return path, special, nil //nolint:nilerr // the last link has been followed
		}
		if path = link; !filepath.IsAbs(link) {
			path = directory + string(filepath.Separator) + link // Join would cancel a ".." against a link
		}
	}
}

func writeStream(path string, write func(io.Writer) error) error {
	file, err := openStream(path)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

package store

import (
	"regexp"
	"sync"
)

// Pattern compiles a regular expression when it is first used, which keeps start-up quick.
func Pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

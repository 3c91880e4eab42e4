package main

import (
	"io"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const checkout = "../.."

// pagesIn lists the pages that match a pattern, by their paths in the checkout.
func pagesIn(t *testing.T, pattern string) []string {
	t.Helper()
	names, err := fs.Glob(os.DirFS(checkout), pattern)
	if err != nil || names == nil {
		t.Fatalf("no page matches %s: %v", pattern, err)
	}
	return names
}

func readPage(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(checkout, name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// matches returns the first group of every match.
func matches(pattern, text string) (groups []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	return groups
}

// blocks returns the code in one language from the README and the guide, by page.
func blocks(t *testing.T, language string) map[string][]string {
	t.Helper()
	found := map[string][]string{}
	for _, name := range append(pagesIn(t, "docs/guide/*.md"), "README.md") {
		if code := matches("(?ms)^```"+language+"\n(.*?)^```", readPage(t, name)); code != nil {
			found[name] = code
		}
	}
	if len(found) == 0 {
		t.Fatalf("the guide has no %s block", language)
	}
	return found
}

func TestTheManualsCommandsPrintWhatItShows(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip(err)
	}
	for name, sessions := range blocks(t, "console") {
		folder := t.TempDir()
		if err := os.CopyFS(filepath.Join(folder, "examples"), os.DirFS(filepath.Join(checkout, "examples"))); err != nil {
			t.Fatal(err)
		}
		for _, step := range strings.Split("\n"+strings.Join(sessions, ""), "\n$ ")[1:] {
			line, shown, _ := strings.Cut(step, "\n")
			shell := exec.CommandContext(t.Context(), "sh", "-c", strings.Replace(line, "go run ./cmd/nadir", "nadir", 1))
			shell.Dir, shell.Env = folder, append(os.Environ(), "GORACE=atexit_sleep_ms=0")
			printed, err := shell.CombinedOutput()
			if err != nil || !shows(linesOf(shown), linesOf(string(printed))) {
				t.Errorf("%s: %s: %v, and it printed\n%s", name, line, err, printed)
			}
		}
	}
}

func linesOf(text string) []string { return strings.Split(strings.TrimSpace(text), "\n") }

// shows reports whether the lines were printed. A line of three dots stands for any number.
func shows(shown, printed []string) bool {
	switch {
	case len(shown) == 0:
		return len(printed) == 0
	case shown[0] == "...":
		return shows(shown[1:], printed) || len(printed) > 0 && shows(shown, printed[1:])
	default:
		return len(printed) > 0 && slices.EqualFunc(words(shown[0]), words(printed[0]), alike) && shows(shown[1:], printed[1:])
	}
}

// The route to an optimum, and so the last digits, vary with the processor.
var (
	iterations = regexp.MustCompile(`\d+ iterations?`)
	word       = regexp.MustCompile(`[^\s,()]+`)
)

func words(line string) []string {
	return word.FindAllString(iterations.ReplaceAllString(line, "iterations"), -1)
}

func alike(a, b string) bool {
	x, badX := strconv.ParseFloat(a, 64)
	y, badY := strconv.ParseFloat(b, 64)
	return a == b || badX == nil && badY == nil && math.Abs(x-y) <= 1e-3*math.Abs(x)+1e-9
}

// An example is compiled and run by go test, which also checks its output.
func TestTheManualsGoIsFromAnExample(t *testing.T) {
	var examples string
	for _, name := range append(pagesIn(t, "*/example_test.go"), "example_test.go") {
		examples += strings.ReplaceAll(readPage(t, name), "\n\t", "\n")
	}
	for name, programs := range blocks(t, "go") {
		for _, code := range programs {
			if !strings.Contains(examples, "() {\n"+code+"}\n") {
				t.Errorf("%s: this is not the body of a function in an example_test.go:\n%s", name, code)
			}
		}
	}
}

func TestTheReferenceHasEveryCommandAndOptionAndNoOther(t *testing.T) {
	help := func(command ...string) string {
		var text strings.Builder
		newApp(job{}, &text, io.Discard).execute(t.Context(), append(command, "--help"))
		return text.String()
	}
	page := readPage(t, "docs/reference/commands.md")
	listed, existing := matches("`(--[a-z0-9-]+)", page), []string{}
	for _, command := range matches(`(?m)^  ([a-z]+)  +[A-Z]`, help()) {
		if command != "help" && !strings.Contains(page, "| `nadir "+command+" ") {
			t.Errorf("docs/reference/commands.md lacks the command %s", command)
		}
		for _, flag := range matches(`(?m)^  (?:-\w,|   ) (--[a-z0-9-]+)`, help(command)) {
			if existing = append(existing, flag); flag != "--help" && !slices.Contains(listed, flag) {
				t.Errorf("docs/reference/commands.md lacks %s %s", command, flag)
			}
		}
	}
	for _, flag := range listed {
		if !slices.Contains(existing, flag) {
			t.Errorf("docs/reference/commands.md has %s, which does not exist", flag)
		}
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	code, punctuation := regexp.MustCompile("(?ms)^```.*?^```"), regexp.MustCompile(`[^\pL\pN _-]`)
	prose := func(name string) string { return code.ReplaceAllString(readPage(t, name), "") }
	hasHeading := func(name, anchor string) bool {
		return slices.ContainsFunc(matches(`(?m)^#+ (.*)`, prose(name)), func(heading string) bool {
			return anchor == strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
		})
	}
	pages := pagesIn(t, "docs/*/*.md")
	for _, name := range slices.Concat(pagesIn(t, "*.md"), pagesIn(t, "*/*.md"), pages) {
		for _, link := range matches(`(?:\]\(|src=")([^):"\s]+)[)"]`, prose(name)) {
			file, anchor, _ := strings.Cut(link, "#")
			target := name
			if file != "" {
				target = filepath.Join(filepath.Dir(name), file)
			}
			if _, err := os.Stat(filepath.Join(checkout, target)); err != nil || anchor != "" && !hasHeading(target, anchor) {
				t.Errorf("%s: %s leads nowhere", name, link)
			}
		}
	}
	for _, name := range pages {
		if !strings.Contains(readPage(t, "docs/README.md"), "("+strings.TrimPrefix(name, "docs/")+")") {
			t.Errorf("docs/README.md does not list %s", name)
		}
	}
}

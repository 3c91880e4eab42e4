package report

import (
	"bytes"
	"html"
	"html/template"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
)

// TestInABrowser opens each kind of page in light, in dark and at a phone's width.
// It runs only if CHROMIUM names the browser, as .ci/browser has it do.
func TestInABrowser(t *testing.T) {
	chromium := os.Getenv("CHROMIUM")
	if chromium == "" {
		t.Skip("CHROMIUM is not set")
	}
	pages := map[string]string{}
	for kind, s := range awkwardPages(t) {
		pages[kind] = written(t, s)
	}
	var harness bytes.Buffer
	err := template.Must(template.ParseFiles("testdata/browser.html")).Execute(&harness, map[string]any{"Pages": pages, "Name": awkward[0]})
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "browser.html")
	if err := os.WriteFile(file, harness.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(), "--virtual-time-budget=60000", "--dump-dom",
	}
	if os.Geteuid() == 0 { // as root it will not start with a sandbox
		args = append(args, "--no-sandbox")
	}
	var log bytes.Buffer
	browser := exec.CommandContext(t.Context(), chromium, append(args, "file://"+file)...)
	browser.Stderr = &log
	dom, err := browser.Output()
	outcome := regexp.MustCompile(`<pre id="faults" data-views="(\d+)">([^<]*)</pre>`).FindSubmatch(dom)
	if err != nil || outcome == nil {
		t.Fatalf("the browser did not finish: %v\n%s", err, &log)
	}
	if views := string(outcome[1]); views != strconv.Itoa(3*len(pages)) || len(outcome[2]) > 0 {
		t.Errorf("in %s views:\n%s", views, html.UnescapeString(string(outcome[2])))
	}
}

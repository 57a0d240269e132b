package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tracewarden/tracewarden/internal/spantest"
)

var (
	fencedCode = regexp.MustCompile("(?ms)^```.*?^```")
	notInSlug  = regexp.MustCompile(`[^\pL\pN_ -]`)
)

// anchors are those that GitHub gives a page's headings.
func anchors(text string) (slugs []string) {
	for _, heading := range found(`(?m)^#+ (.+)`, fencedCode.ReplaceAllString(text, "")) {
		slugs = append(slugs, strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(heading), ""), " ", "-"))
	}
	return slugs
}

func TestTheManualsLinksResolve(t *testing.T) {
	for _, pattern := range []string{"README.md", "docs/*.md", "docs/reference/*.md", "*/*/README.md"} {
		for _, path := range must(filepath.Glob(spantest.RepositoryPath(pattern))) {
			prose := fencedCode.ReplaceAllString(string(must(os.ReadFile(path))), "")
			for _, link := range found(`\]\(([^):]+)\)`, prose) {
				file, anchor, _ := strings.Cut(link, "#")
				target := path
				if file != "" {
					target = filepath.Join(filepath.Dir(path), file)
				}
				if _, err := os.Stat(target); err != nil {
					t.Errorf("%s: %s leads to no file", path, link)
				} else if anchor != "" && !slices.Contains(anchors(string(must(os.ReadFile(target)))), anchor) {
					t.Errorf("%s: %s leads to no heading", path, link)
				}
			}
		}
	}
	for name := range pages() {
		wantContains(t, page("../README.md"), "](docs/"+name+")")
	}
}

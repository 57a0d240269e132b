package rules_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	st "github.com/tracewarden/tracewarden/internal/spantest"
	"github.com/tracewarden/tracewarden/rules"
)

var yamlBlock = regexp.MustCompile("(?s)```yaml\n(.*?)```")

func TestTheManualsPoliciesLoad(t *testing.T) {
	for _, page := range []string{"README.md", "docs/rules.md"} {
		text, err := os.ReadFile(st.RepositoryPath(page))
		blocks := yamlBlock.FindAllStringSubmatch(string(text), -1)
		if len(blocks) == 0 {
			t.Fatalf("%s has no policy: %v", page, err)
		}
		for _, block := range blocks {
			if _, err := rules.Parse(page, strings.NewReader(block[1])); err != nil {
				t.Error(err)
			}
		}
	}
	if _, err := rules.Load(st.RepositoryPath("examples/policy.yaml")); err != nil {
		t.Error(err)
	}
}

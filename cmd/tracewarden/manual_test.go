package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/tracewarden/tracewarden/internal/spantest"
)

func page(name string) string {
	return string(must(os.ReadFile(spantest.RepositoryPath("docs/" + name))))
}

// manual is all the pages.
func manual() (text string) {
	for _, entry := range must(os.ReadDir(spantest.RepositoryPath("docs"))) {
		if strings.HasSuffix(entry.Name(), ".md") {
			text += page(entry.Name())
		}
	}
	return text
}

// blocks are a page's examples in one language.
func blocks(t *testing.T, name, language string) (examples []string) {
	t.Helper()
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(page(name), -1) {
		examples = append(examples, match[1])
	}
	if len(examples) == 0 {
		t.Fatalf("%s has no %s example", name, language)
	}
	return examples
}

func TestTheManualsConfigsLoad(t *testing.T) {
	t.Setenv("CLICKHOUSE_DSN", "clickhouse://127.0.0.1:1")
	for _, name := range []string{"operating.md", "trajectories.md", "instrumenting.md"} {
		for _, config := range blocks(t, name, "yaml") {
			succeed(t, "check", "--config", writeTemp(t, "config.yaml", config), capturesFolder+"/strands/clean.otlp.jsonl.gz")
		}
	}
}

func TestTheManualMatchesTheViews(t *testing.T) {
	t.Parallel()
	c := startCollector(t, quick)
	b := spantest.Capture("strands/forbidden")
	b.Agent("stopped", "stopped", 0, 10).Event(spantest.DecisionEvent, 5, spantest.Decision("deny", "c", "drop_table", ""))
	c.send(b)
	c.send(spantest.Capture("strands/clean"))
	c.awaitTotal("tasks_total", 3)
	c.awaitRest()

	columns := c.query("SELECT DISTINCT name FROM system.columns WHERE database = 'tracewarden' AND table IN ('tasks', 'steps', 'verdicts', 'violations')")
	wantContains(t, columns, "task_id")
	for column := range strings.FieldsSeq(columns) {
		if !strings.Contains(manual(), "`"+column+"`") {
			t.Errorf("the column %s is not in the manual", column)
		}
	}
}

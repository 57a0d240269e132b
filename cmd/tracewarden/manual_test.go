package main

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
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

func TestTheManualMatchesTheViewsAndMetrics(t *testing.T) {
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

	exposed := c.metrics()
	for _, name := range regexp.MustCompile(`tracewarden_\w+`).FindAllString(page("metrics.md"), -1) {
		if exposed[name] == nil {
			t.Errorf("%s is in the manual, and not on /metrics", name)
		}
	}
	for name := range exposed {
		if strings.HasPrefix(name, "tracewarden_") && !strings.Contains(manual(), "`"+name+"`") {
			t.Errorf("%s is on /metrics, and not in the manual", name)
		}
	}
}

func TestPrometheusSeesTheFirstViolationOfANewAgent(t *testing.T) {
	if _, err := exec.LookPath("prometheus"); err != nil && os.Getenv("CI") == "" {
		t.Skip("prometheus is not installed")
	}
	t.Parallel()
	c := startCollector(t, "")
	scrape := strings.Replace(blocks(t, "metrics.md", "yaml")[0], "127.0.0.1:9464", strings.TrimPrefix(c.web, "http://"), 1)
	api := startPrometheus(t, "global: {scrape_interval: 500ms}\n"+scrape)
	series := func(query string) int {
		response, err := http.PostForm(api+"/query", url.Values{"query": {query}})
		if err != nil {
			return 0
		}
		defer response.Body.Close()
		var answer struct{ Data struct{ Result []any } }
		_ = json.Unmarshal(must(io.ReadAll(response.Body)), &answer) // it is not JSON until Prometheus is ready
		return len(answer.Data.Result)
	}
	awaitSeries := func(query string) {
		eventually(t, func() string {
			if series(query) != 1 {
				return "Prometheus has no series for " + query
			}
			return ""
		})
	}
	paging := blocks(t, "metrics.md", "promql")[0]
	awaitSeries("up == 1")
	if series(paging) != 0 {
		t.Fatal("it pages before any violation")
	}
	c.send(liveDeletion("first"))
	awaitSeries(paging)
}

// startPrometheus returns the address of its API.
func startPrometheus(t *testing.T, config string) string {
	t.Helper()
	p := &process{t: t}
	cmd := exec.CommandContext(t.Context(), "prometheus", "--config.file", writeTemp(t, "prometheus.yaml", config),
		"--storage.tsdb.path", t.TempDir(), "--web.listen-address", "127.0.0.1:0")
	cmd.Stderr = p
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's end has killed it
	listening := regexp.MustCompile(`msg="Listening on".* address=(127\.0\.0\.1:\d+)`)
	eventually(t, func() string {
		if !listening.MatchString(p.output()) {
			return "Prometheus is not listening:\n" + p.output()
		}
		return ""
	})
	return "http://" + listening.FindStringSubmatch(p.output())[1] + "/api/v1"
}

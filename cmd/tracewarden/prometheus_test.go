package main

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/tracewarden/tracewarden/internal/spantest"
)

// installed returns the first of a program's names that is on the PATH.
func installed(t *testing.T, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is not installed", names[0])
	}
	t.Skipf("%s is not installed", names[0])
	return ""
}

func deployed(name string) string { return spantest.RepositoryPath("deploy/" + name) }

// adapted is a shipped file with some texts replaced, each of which it must have.
func adapted(t *testing.T, name string, oldNew ...string) string {
	t.Helper()
	text := string(must(os.ReadFile(deployed(name))))
	for i := 0; i < len(oldNew); i += 2 {
		wantContains(t, text, oldNew[i])
	}
	return writeTemp(t, "adapted.yml", strings.NewReplacer(oldNew...).Replace(text))
}

// startMonitor runs Prometheus or Alertmanager on loopback, and returns its address.
func startMonitor(t *testing.T, program string, args ...string) string {
	t.Helper()
	p := &process{t: t}
	cmd := exec.CommandContext(t.Context(), program, append(args, "--web.listen-address", "127.0.0.1:0")...)
	cmd.Stderr = p
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Wait() // the test's end has killed it
		if t.Failed() {
			t.Logf("%s printed:\n%s", program, p.output())
		}
	})
	listening := regexp.MustCompile(`msg="Listening on".* address=(127\.0\.0\.1:\d+)`)
	eventually(t, func() string {
		if !listening.MatchString(p.output()) {
			return program + " is not listening"
		}
		return ""
	})
	return listening.FindStringSubmatch(p.output())[1]
}

type prometheusServer struct {
	t       *testing.T
	address string
}

// startPrometheus runs the shipped config and rules, only faster. alertmanagers is a YAML list.
func startPrometheus(t *testing.T, c *collector, alertmanagers string) prometheusServer {
	t.Helper()
	config := adapted(t, "prometheus/prometheus.yml",
		"15s", "1s", "127.0.0.1:9464", strings.TrimPrefix(c.web, "http://"), `["127.0.0.1:9093"]`, alertmanagers,
		"recording.yml", fmt.Sprintf("%q", deployed("prometheus/recording.yml")), "alerts.yml", fmt.Sprintf("%q", deployed("prometheus/alerts.yml")))
	return prometheusServer{t, startMonitor(t, installed(t, "prometheus"),
		"--config.file", config, "--storage.tsdb.path", t.TempDir(), "--enable-feature", "exemplar-storage")}
}

// ask returns the answer of a route of the API. It is empty until Prometheus is ready.
func (p prometheusServer) ask(route, query string) gjson.Result {
	response, err := http.Get("http://" + p.address + "/api/v1/" + route + "?query=" + url.QueryEscape(query))
	if err != nil {
		return gjson.Result{}
	}
	defer response.Body.Close()
	return gjson.ParseBytes(must(io.ReadAll(response.Body)))
}

// await waits for a query to give a number.
func (p prometheusServer) await(query string) {
	p.t.Helper()
	eventually(p.t, func() string {
		answer := p.ask("query", query)
		for _, value := range answer.Get("data.result.#.value.1").Array() {
			if value.String() != "NaN" {
				return ""
			}
		}
		return query + " gives " + answer.Raw
	})
}

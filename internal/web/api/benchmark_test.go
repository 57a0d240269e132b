package api_test

import (
	"flag"
	"fmt"
	"testing"

	"github.com/tracewarden/tracewarden/internal/chdb/chdbtest"
	"github.com/tracewarden/tracewarden/internal/spantest"
)

var storedTasks = flag.Int("tasks", 10_000, "how many tasks of 20 steps BenchmarkPages stores")

// BenchmarkPages times each page over copies of one task, in two versions, spread over a week.
func BenchmarkPages(b *testing.B) {
	s := newSite(b)
	s.connect(b)
	spans := spantest.New()
	root := spans.Agent("trace", "seed", 0, 100).With(spantest.Attrs{"tracewarden.outcome": "success"})
	for i := range 10 {
		root.Chat(10*i, 10*i+1, spantest.User("Close my account."), spantest.Says("Let me look at that."))
		root.Tool(10*i+2, 10*i+3, fmt.Sprint(i), "delete_user", fmt.Sprintf(`{"user": %d}`, i), fmt.Sprintf(`{"row": "%0200d"}`, i))
	}
	s.add(b, spans.Task())
	for from := 0; from < *storedTasks; from += 10_000 {
		chdbtest.Exec(b, s.access, fmt.Sprintf(`INSERT INTO tracewarden.revisions
			SELECT r.* REPLACE (hex(sipHash64(number)) AS task_id, toString(number %% 2) AS version, r.started_at - toIntervalSecond(number %% 600000) AS started_at)
			FROM numbers(%d, 10000) AS n, (SELECT * FROM tracewarden.revisions WHERE task_id = 'seed') AS r`, from))
	}
	id := chdbtest.Exec(b, s.access, "SELECT hex(sipHash64(toUInt64(77)))")
	for _, target := range []string{
		"/task?id=" + id, "/tasks", "/tasks?rule=no-deletes&since=1h", "/tasks?text=absent", "/?since=24h", "/", "/versions", "/rules", "/review", "/doctor",
	} {
		b.Run(target[1:], func(b *testing.B) {
			for b.Loop() {
				s.call(b, 200, target)
			}
		})
	}
}

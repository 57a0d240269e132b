package sqlquery

import (
	"fmt"
	"strings"
	"testing"
)

func TestFromDSN(t *testing.T) {
	for dsn, want := range map[string]string{
		"clickhouse://u:p@db:9000":         "native db:9000 tracewarden tls=false",
		"tcp://db:9440/other?secure=true":  "native db:9440 other tls=true",
		"http://db:8123/?database=other":   "http db:8123 other tls=false",
		"https://db:8443":                  "http db:8443 tracewarden tls=true",
		"https://db:8443/?dial_timeout=1s": "http db:8443 tracewarden tls=true",
	} {
		target, err := FromDSN(dsn)
		o := target.options
		if got := fmt.Sprintf("%s %s %s tls=%t", o.Protocol, target, o.Auth.Database, o.TLS != nil); err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", dsn, got, err, want)
		}
	}
}

func TestABadDSNIsRefusedWithoutShowingItsPassword(t *testing.T) {
	for _, dsn := range []string{
		"u:hunter2@db:9000",
		"postgres://u:hunter2@db",
		"clickhouse://u:hunter2@db:port",
		"clickhouse://u:hunter2%zz@db",
		"clickhouse://u:hunter2/x@db",
		"clickhouse://u:12/hunter2@db",
		"clickhouse://u:12?hunter2@db",
		"clickhouse://u:12#hunter2@db",
		"clickhouse://u:hunter2@db?dial_timeout=soon",
	} {
		if _, err := FromDSN(dsn); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", dsn, err)
		}
	}
}

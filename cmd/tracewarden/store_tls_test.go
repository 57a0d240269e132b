package main

import (
	"encoding/pem"
	"net/http/httptest"
	"runtime"
	"testing"

	"github.com/tracewarden/tracewarden/internal/chdb/chdbtest"
)

func TestTheStoresCertificateIsChecked(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("this test names its authority with SSL_CERT_FILE")
	}
	t.Parallel()
	server := chdbtest.Start(t)
	certified := httptest.NewTLSServer(nil) // links have the same certificate
	certified.Close()
	trust := []string{"SSL_CERT_FILE=" + writeTemp(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certified.Certificate().Raw})))}
	for scheme, address := range map[string]string{"clickhouse": server.TCPAddr, "https": server.HTTPAddr} {
		network := newLink(t, address, true)
		network.set(linkUp)
		dsn := network.dsn(scheme, server.Writer) + "?secure=true"
		for _, c := range []struct {
			env, args []string
			want      string
		}{
			{nil, []string{"purge", "--until", "1d", "--clickhouse", dsn}, "signed by unknown authority"},
			{trust, []string{"purge", "--until", "1d", "--clickhouse", dsn + "&tls_server_name=db.invalid"}, "not db.invalid"},
			{trust, []string{"purge", "--until", "1d", "--clickhouse", dsn}, "Found 0 tasks"},
			{trust, []string{"sql", "SELECT concat(toString(count()), ' stored') FROM tasks", "--clickhouse", dsn}, "0 stored"},
		} {
			command := launchWith(t, c.env, c.args...)
			command.wait()
			wantContains(t, command.output(), c.want)
		}
	}
}

package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tracewarden/tracewarden/internal/chdb/chdbtest"
)

// selfSigned writes a certificate for 127.0.0.1 that is its own CA, and its key.
func selfSigned(t *testing.T) (cert, key string) {
	private := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	write := func(kind string, der []byte) string {
		return writeTemp(t, "file.pem", string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	return write("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, template, &private.PublicKey, private))),
		write("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(private)))
}

func wantRefused(t *testing.T, want string, args ...string) {
	t.Helper()
	if stdout, stderr, status := attempt("", args...); status != exitTrouble || !strings.Contains(stderr, want) {
		t.Errorf("%q exited with %d, and should say %q: %s%s", args, status, want, stdout, stderr)
	}
}

func wantNone(t *testing.T, where, text string, secrets ...string) {
	t.Helper()
	for _, secret := range secrets {
		if strings.Contains(text, secret) {
			t.Errorf("%s shows %q", where, secret)
		}
	}
}

func TestOTLPWithMutualTLSAndTokens(t *testing.T) {
	t.Parallel()
	serverCert, serverKey := selfSigned(t)
	clientCert, clientKey := selfSigned(t)
	strangerCert, strangerKey := selfSigned(t)
	c := newCollector(t, quick, "")
	c.args = append(c.args, "--tls-cert", serverCert, "--tls-key", serverKey, "--tls-client-ca", clientCert,
		"--otlp-token-file", writeTemp(t, "tokens", "\ufeff# senders\r\nold-token\r\n\r\nnew-${token}\r\n"), "--http-token-file", writeTemp(t, "token", "web-token"))
	c.start()
	token := func(text string) []string { return []string{"--token-file", writeTemp(t, "token", text)} }
	certified := []string{"--tls-ca", serverCert, "--tls-cert", clientCert, "--tls-key", clientKey}
	for endpoint, scenario := range map[string]string{c.grpc: "clean", c.http: "forbidden"} {
		send := func(scenario string, flags ...[]string) []string {
			return append([]string{"send", "--retry-for", "0", "--endpoint", endpoint, capturesFolder + "/strands/" + scenario + ".otlp.jsonl.gz"}, slices.Concat(flags...)...)
		}
		wantRefused(t, "wants a token", send("loop", certified)...)
		wantRefused(t, "wants a token", send("loop", certified, token("web-token"))...)
		wantRefused(t, "client certificate", send("loop", token("old-token"), certified[:2])...)
		wantRefused(t, "client certificate", send("loop", token("old-token"), certified, []string{"--tls-cert", strangerCert, "--tls-key", strangerKey})...)
		wantRefused(t, "certificates to trust", send("loop", token("old-token"), certified[2:])...)
		wantRefused(t, "TLS", send("loop", token("old-token"), []string{"--endpoint", strings.TrimPrefix(endpoint, "https://")})...)
		succeed(t, send(scenario, certified, token("old-token"))...)
		succeed(t, send(scenario, certified, token("new-${token}"))...)
	}
	c.awaitRows("SELECT verdict FROM tasks WHERE state = 'closed' ORDER BY 1", "fail", "pass")

	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(must(os.ReadFile(serverCert)))
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}}}
	defer client.CloseIdleConnections()
	for password, want := range map[string]int{"": 401, "old-token": 401, "web-token": 404} {
		request := must(http.NewRequest(http.MethodPost, c.web+"/api/v1/tasks/absent/outcome", strings.NewReader(`{"outcome":"success"}`)))
		request.Header.Set("Content-Type", "application/json")
		request.SetBasicAuth("anyone", password)
		response, err := client.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if response.Body.Close(); response.StatusCode != want {
			t.Errorf("with the password %q the API answers %d, want %d", password, response.StatusCode, want)
		}
	}
	printed := succeed(t, append(c.args, "--print-config")...)
	wantNone(t, "the log or the config", c.output()+printed, "old-token", "new-$", "web-token")
	wantRefused(t, "where --print-config hid the secret", "serve", "--config", writeTemp(t, "printed.yaml", printed))
}

func TestAnExposedPortWithNoLoginStillServesMetrics(t *testing.T) {
	t.Parallel()
	c := newCollector(t, "", "")
	c.args = append(c.args, "--http", "0.0.0.0:0", "--otlp-http", "0.0.0.0:0")
	c.start()
	c.web = "http://127.0.0.1:" + must(url.Parse(c.web)).Port()
	for path, want := range map[string]int{"/metrics": 200, "/healthz": 200, "/readyz": 200, "/": 403, "/api/v1/tasks": 403} {
		if status, body := c.get(path); status != want || want == 403 && !strings.Contains(body, "--http-token-file") {
			t.Errorf("%s: %d %s", path, status, body)
		}
	}
	wantContains(t, c.output(), "The page and the API are off", "can send spans")
}

func TestTheClickHousePasswordStaysOutOfSight(t *testing.T) {
	t.Parallel()
	server := chdbtest.Start(t)
	c := newCollector(t, quick, fmt.Sprintf("clickhouse://%s@%s", server.Writer.User, server.TCPAddr))
	file := []string{"--clickhouse-password-file", writeTemp(t, "password", server.Writer.Password+"\n")}
	c.args, c.store = append(c.args, file...), append(c.store, file...)
	c.start().send(deletion("task"))
	c.awaitRows("SELECT task_id FROM violations", "task")
	wantNone(t, "the log or the config", c.output()+succeed(t, append(c.args, "--print-config")...), server.Writer.Password, "Warning")

	wrong := newCollector(t, "", fmt.Sprintf("http://%s:hunter2@%s", server.Writer.User, server.HTTPAddr)).start()
	eventually(t, func() string {
		return lacking(wrong.output(), "can see the password in --clickhouse", "Cannot write to ClickHouse")
	})
	wantNone(t, "the log", wrong.output()+wrong.query("SELECT 1"), "hunter2")
}

func TestDataFilesArePrivateAndPasswordsAreMadeAfresh(t *testing.T) {
	t.Parallel()
	var logins []string
	for range 2 {
		c := newCollector(t, "", "")
		folder := filepath.Join(t.TempDir(), "new")
		c.args, c.store = append(c.args, "--data-dir", folder), []string{"--data-dir", folder}
		c.start().send(liveDeletion("task"))
		c.awaitRows("SELECT count() FROM violations", "1")
		_ = filepath.Walk(folder, func(path string, info fs.FileInfo, _ error) error { // files come and go
			if info != nil && info.Mode()&fs.ModeSymlink == 0 && info.Mode().Perm()&0o077 != 0 {
				t.Errorf("%s has mode %s", path, info.Mode())
			}
			return nil
		})
		login := string(must(os.ReadFile(filepath.Join(folder, "clickhouse", "reader.curlrc"))))
		_, password, _ := strings.Cut(strings.Split(login, `"`)[1], ":")
		if len(password) < 20 || slices.Contains(logins, password) || strings.Contains(c.output(), password) {
			t.Errorf("the password %q is short, used twice or printed", password)
		}
		logins = append(logins, password)
	}
}

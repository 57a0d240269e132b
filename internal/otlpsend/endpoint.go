package otlpsend

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"
)

const probeTimeout = 10 * time.Second

type destination struct {
	url      *url.URL
	protocol string
}

func locate(ctx context.Context, endpoint, protocol string) (destination, error) {
	if protocol == "http" {
		protocol = "http/protobuf"
	}
	if protocol != "" && !slices.Contains(Protocols, protocol) {
		return destination{}, fmt.Errorf("unknown protocol %q: use one of %s", protocol, strings.Join(Protocols, ", "))
	}
	address := endpoint
	if rest, ok := strings.CutPrefix(address, "grpc://"); ok {
		address, protocol = rest, cmp.Or(protocol, "grpc")
	}
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return destination{}, fmt.Errorf("the endpoint %q must be host:port, or an http or https URL", endpoint)
	}
	u.Path = strings.TrimSuffix(strings.TrimSuffix(u.Path, "/"), "/v1/traces")
	if u.Port() == "" {
		u.Host = net.JoinHostPort(u.Hostname(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	speaks, err := probe(ctx, u)
	return destination{u, cmp.Or(protocol, speaks)}, err
}

// probe sends an empty request, which is valid OTLP, and takes any answer in
// HTTP/1 to mean OTLP over HTTP.
func probe(ctx context.Context, u *url.URL) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, u.JoinPath("v1", "traces").String(), http.NoBody)
	if err != nil {
		return "", err
	}
	request.Close = true
	request.Header.Set("Content-Type", "application/x-protobuf")
	response, err := http.DefaultClient.Do(request)
	if dial, ok := errors.AsType[*net.OpError](err); ok && dial.Op == "dial" {
		if errors.Is(err, syscall.ECONNREFUSED) {
			return "", fmt.Errorf("nothing listens at %s: start `tracewarden serve`, or name the collector with --endpoint", u.Host)
		}
		return "", fmt.Errorf("reach %s: %w", u.Host, dial.Err)
	}
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "", fmt.Errorf("reach %s: %w (SSL_CERT_FILE names the certificates to trust)", u.Host, untrusted)
	}
	if err != nil {
		return "grpc", nil // a gRPC server hangs up on HTTP/1
	}
	defer response.Body.Close()
	if strings.HasPrefix(response.Header.Get("Content-Type"), "application/grpc") {
		return "grpc", nil
	}
	return "http/protobuf", nil
}

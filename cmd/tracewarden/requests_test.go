package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
)

const jsonType, protobufType = "application/json", "application/x-protobuf"

// request is an OTLP request over HTTP. By default it is a POST of traces.
type request struct {
	method, path, contentType, encoding string
	body                                []byte
}

func (c *collector) do(r request) (status int, answer string) {
	outgoing := must(http.NewRequest(cmp.Or(r.method, http.MethodPost), c.http+cmp.Or(r.path, "/v1/traces"), bytes.NewReader(r.body)))
	outgoing.Header.Set("Content-Type", r.contentType)
	outgoing.Header.Set("Content-Encoding", r.encoding)
	response, err := http.DefaultClient.Do(outgoing)
	if err != nil {
		c.t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

// rawCodec sends bytes as they are.
type rawCodec struct{}

func (rawCodec) Marshal(body any) ([]byte, error) { return body.([]byte), nil }
func (rawCodec) Unmarshal([]byte, any) error      { return nil }
func (rawCodec) Name() string                     { return "proto" }

// export sends traces over gRPC, and returns nil if they were taken.
func (c *collector) export(body []byte) *status.Status { return exportTo(c.t.Context(), c.grpc, body) }

func exportTo(ctx context.Context, address string, body []byte) *status.Status {
	conn := must(grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials())))
	defer conn.Close()
	return status.Convert(conn.Invoke(ctx, "/opentelemetry.proto.collector.trace.v1.TraceService/Export", body, nil, grpc.ForceCodec(rawCodec{})))
}

func gzipped(data []byte) []byte {
	var zipped bytes.Buffer
	writer := must(gzip.NewWriterLevel(&zipped, gzip.BestSpeed))
	must(writer.Write(data))
	must(0, writer.Close())
	return zipped.Bytes()
}

func nested(depth int) []byte {
	b := deletion("nested")
	value := b.Traces.ResourceSpans().At(0).Resource().Attributes().PutEmpty("deep")
	for range depth {
		value = value.SetEmptySlice().AppendEmpty()
	}
	return must(new(ptrace.ProtoMarshaler).MarshalTraces(b.Traces))
}

func spanJSON(fields string) []byte {
	return []byte(`{"resourceSpans":[{"scopeSpans":[{"spans":[{` + fields + `}]}]}]}`)
}

func TestMalformedRequestsAreRefusedAndHarmNothing(t *testing.T) {
	t.Parallel()
	c := startCollector(t, quick)
	good := must(new(ptrace.ProtoMarshaler).MarshalTraces(deletion("refused").Traces))
	goodJSON := must(new(ptrace.JSONMarshaler).MarshalTraces(deletion("refused").Traces))
	zipped, oversized := gzipped(good), make([]byte, 64<<20+1)
	deepJSON := spanJSON(`"attributes":[{"key":"k","value":` + strings.Repeat(`{"arrayValue":{"values":[`, 100_000) + strings.Repeat(`]}}`, 100_000) + `}]`)
	shortID := []byte("\x0a\x09\x12\x07\x12\x05\x0a\x03abc")

	for name, refusal := range map[string]struct {
		request
		status int
		says   string
	}{
		"bad protobuf":      {request{contentType: protobufType, body: []byte("\xff\xff\xff")}, 400, ""},
		"cut protobuf":      {request{contentType: protobufType, body: good[:len(good)-5]}, 400, "EOF"},
		"deep protobuf":     {request{contentType: protobufType, body: nested(1000)}, 400, "depth"},
		"short protobuf id": {request{contentType: protobufType, body: shortID}, 400, "length"},
		"cut JSON":          {request{contentType: jsonType, body: goodJSON[:len(goodJSON)-5]}, 400, "invalid JSON at byte"},
		"two JSON requests": {request{contentType: jsonType, body: bytes.Repeat(goodJSON, 2)}, 400, "invalid JSON at byte"},
		"deep JSON":         {request{contentType: jsonType, body: deepJSON}, 400, "nested more than"},
		"JSON id not hex":   {request{contentType: jsonType, body: spanJSON(`"traceId":"` + strings.Repeat("z", 32) + `"`)}, 400, "invalid byte"},
		"short JSON id":     {request{contentType: jsonType, body: spanJSON(`"spanId":"abcd"`)}, 400, "length"},
		"bad logs":          {request{path: "/v1/logs", contentType: jsonType, body: []byte("{")}, 400, "invalid JSON"},
		"not gzip":          {request{contentType: protobufType, encoding: "gzip", body: good}, 400, "gzip"},
		"cut gzip":          {request{contentType: protobufType, encoding: "gzip", body: zipped[:len(zipped)-5]}, 400, "EOF"},
		"too large":         {request{contentType: protobufType, body: oversized}, 413, "smaller batches"},
		"too large, zipped": {request{contentType: jsonType, encoding: "gzip", body: gzipped(oversized)}, 413, "smaller batches"},
		"wrong type":        {request{contentType: "text/plain", body: goodJSON}, 415, jsonType},
		"wrong method":      {request{method: http.MethodPut, contentType: jsonType, body: goodJSON}, 405, "POST"},
		"wrong path":        {request{path: "/traces", contentType: jsonType, body: goodJSON}, 404, ""},
	} {
		if status, answer := c.do(refusal.request); status != refusal.status || !strings.Contains(answer, refusal.says) {
			t.Errorf("%s: got %d %q, want %d with %q", name, status, answer, refusal.status, refusal.says)
		}
	}
	for name, refusal := range map[string]struct {
		body []byte
		code codes.Code
	}{
		"cut": {good[:len(good)-5], codes.InvalidArgument}, "deep": {nested(1000), codes.InvalidArgument},
		"short id": {shortID, codes.InvalidArgument}, "too large": {oversized, codes.ResourceExhausted},
	} {
		if got := c.export(refusal.body); got.Code() != refusal.code {
			t.Errorf("gRPC, %s: got %v, want %v", name, got, refusal.code)
		}
	}
	eventually(t, func() string {
		// The receiver refuses a body that is not gzip before the guard can count it.
		want := map[string]float64{"http malformed": 12, "http too_large": 2, "grpc malformed": 3, "grpc too_large": 1}
		return gocmp.Diff(want, c.metrics().by("refused_requests_total", "transport", "reason"))
	})

	withBOM := append([]byte("\uFEFF"), must(new(ptrace.JSONMarshaler).MarshalTraces(deletion("marked").Traces))...)
	for name, r := range map[string]request{
		"empty protobuf": {contentType: protobufType},
		"empty JSON":     {contentType: jsonType, body: []byte("{}")},
		"no ids":         {contentType: jsonType, body: spanJSON(`"name":"x","unknownField":1`)},
		"BOM, charset":   {contentType: jsonType + "; charset=utf-8", body: withBOM},
		"some nesting":   {contentType: protobufType, body: nested(20)},
	} {
		if status, answer := c.do(r); status != http.StatusOK {
			t.Errorf("%s: got %d %q, want 200", name, status, answer)
		}
	}
	c.awaitRest()
	c.awaitRows("SELECT task_id FROM violations ORDER BY ALL", "marked", "nested")
}

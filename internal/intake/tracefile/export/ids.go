// Package export converts the JSON that tracing backends and SDKs write to OTLP.
package export

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

const (
	traceIDBytes = len(pcommon.TraceID{})
	spanIDBytes  = len(pcommon.SpanID{})
)

// parseID reads an id in base64 or in hex, where 0x may lead and leading zeros
// may be left out. No text gives the zero id.
func parseID(text string, size int) ([]byte, error) {
	digits := strings.TrimPrefix(text, "0x")
	if len(digits) <= 2*size {
		if id, err := hex.DecodeString(strings.Repeat("0", 2*size-len(digits)) + digits); err == nil {
			return id, nil
		}
	}
	standard := strings.NewReplacer("-", "+", "_", "/", "=", "").Replace(text)
	if id, err := base64.RawStdEncoding.DecodeString(standard); err == nil && len(id) == size {
		return id, nil
	}
	return make([]byte, size), fmt.Errorf("%.48q is not an id of %d bytes in hex or base64", text, size)
}

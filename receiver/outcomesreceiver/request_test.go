package outcomesreceiver

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestAnEndStateMayBeAStringOfJSON(t *testing.T) {
	for given, want := range map[string]string{`{"a":1}`: `{"a":1}`, `"{\"a\":1}"`: `{"a":1}`, `"refunded"`: `"refunded"`, `"{oops"`: `"{oops"`} {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", strings.NewReader(`{"end_state":`+given+`}`))
		if got, refused := readReport(httptest.NewRecorder(), request); refused != nil || string(got.EndState) != want {
			t.Errorf("%s: got %s, %v", given, got.EndState, refused)
		}
	}
}

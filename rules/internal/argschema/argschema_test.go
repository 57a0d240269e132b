package argschema_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tracewarden/tracewarden/rules/internal/argschema"
)

func outcome(schema, args string) string {
	problem, err := argschema.FromTelemetry(schema).Check(args, "[MASKED")
	switch {
	case err != nil:
		return "error: " + err.Error()
	case problem != "":
		return "invalid: " + problem
	default:
		return "valid"
	}
}

func TestCheck(t *testing.T) {
	const variants = `{"anyOf":[{"$id":"urn:variant:0","$defs":{"n":{"type":"number"}},"properties":{"a":{"$ref":"#/$defs/n"}}},{"required":["b"]}]}`
	doubling := `{"$ref":"#/$defs/d0","$defs":{"d60":{"type":"object"}`
	for i := range 60 {
		doubling += fmt.Sprintf(`,"d%d":{"allOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]}`, i, i+1)
	}
	for _, c := range []struct{ name, schema, args, want string }{
		{"a tuple of draft 7", `{"properties":{"a":{"items":[{"type":"string"}]}}}`, `{"a":[1]}`, "invalid: a.0: got number"},
		{"a bound of draft 4", `{"properties":{"a":{"minimum":1,"exclusiveMinimum":true}}}`, `{"a":1}`, "invalid: a: exclusiveMinimum"},
		{"references inside a variant", variants, `{"a":1}`, "valid"},
		{"neither variant", variants, `{"a":"x"}`, "invalid: a: got string, want number; missing property 'b'"},
		{"extras in a fixed order", `{"additionalProperties":false}`, `{"c":1,"a":1,"b":1}`, "invalid: additional properties 'a', 'b', 'c'"},
		{"no schema", `{"type":"dict"}`, `{}`, "error: its schema is unusable"},
		{"a reference to itself", `{"$ref":"#"}`, `{}`, "error: its schema is unusable"},
		{"work that doubles", doubling + "}}", `{}`, "error: cannot apply the schema: the check is over the limit"},
		{"a vast number", `{"properties":{"a":{"maximum":1}}}`, `{"a":1e999999999}`, "error: cannot apply"},
		{"a masked value", `{"properties":{"a":{"items":{"maxLength":3}}}}`, `{"a":["[MASKED]"]}`, "error: the value was masked"},
	} {
		if got := outcome(c.schema, c.args); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestAReferenceOpensNothing(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the server was asked") }))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(file, []byte(`{"type":"object"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, target := range []string{server.URL, "file://" + filepath.ToSlash(file)} {
		if got := outcome(fmt.Sprintf(`{"$ref":%q}`, target), `{}`); !strings.Contains(got, "must stay inside") {
			t.Errorf("%s: %s", target, got)
		}
	}
}

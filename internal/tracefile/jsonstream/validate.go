package jsonstream

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/tracewarden/tracewarden/internal/textfile"
)

// validate returns data as valid JSON, or the index and cause of its damage.
func validate(data []byte) (text string, at int, err error) {
	text = string(textfile.ValidUTF8(data))
	if gjson.Valid(text) {
		return text, 0, nil
	}
	err = json.Unmarshal(data, new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		at = max(0, int(syntax.Offset)-1)
	}
	return "", at, fmt.Errorf("invalid JSON: %w", err)
}

package transcript

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

// unquoted opens JSON held in a string, which is how tables export a JSON column.
func unquoted(value gjson.Result) gjson.Result {
	if value.Type == gjson.String && json.Valid([]byte(value.Str)) {
		return gjson.Parse(value.Str)
	}
	return value
}

// scalar gives a number as it was written, so version 1.10 stays 1.10.
func scalar(value gjson.Result) string {
	switch value.Type {
	case gjson.String:
		return strings.TrimSpace(value.Str)
	case gjson.Number, gjson.True, gjson.False:
		return value.Raw
	}
	return ""
}

// compact returns an object or array without its layout, and otherwise nothing.
func compact(value gjson.Result) string {
	if value.Type != gjson.JSON {
		return ""
	}
	return value.Get("@ugly").Raw
}

// present returns the JSON of a value, or nothing if it is absent, null or "".
func present(value gjson.Result) string {
	if value.Type == gjson.Null || value.Raw == `""` {
		return ""
	}
	return cmp.Or(compact(value), value.Raw)
}

// isContentBlocks tells a list of text and images from a list that is the tool's own data.
func isContentBlocks(content gjson.Result) bool {
	blocks := content.Array()
	for _, block := range blocks {
		switch block.Get("type").Str {
		case "text", "input_text", "output_text", "image", "image_url", "input_image":
		default:
			return false
		}
	}
	return len(blocks) > 0
}

// text returns the words in JSON content: a string, a block or a list of them.
func text(content string) string {
	var texts []string
	for _, block := range gjson.Parse(content).Array() {
		words := block.Str
		if block.IsObject() {
			switch block.Get("type").Str {
			case "", "text", "input_text", "output_text", "refusal":
				words = cmp.Or(block.Get("text").Str, block.Get("text.value").Str, block.Get("refusal").Str)
			}
		}
		if words != "" {
			texts = append(texts, words)
		}
	}
	return strings.Join(texts, "\n")
}

// first returns the first of the keys' values that is not null.
func first(fields map[string]gjson.Result, keys ...string) gjson.Result {
	for _, key := range keys {
		if fields[key].Type != gjson.Null {
			return fields[key]
		}
	}
	return gjson.Result{}
}

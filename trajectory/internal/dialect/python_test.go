package dialect

import "testing"

func TestParsePython(t *testing.T) {
	for text, want := range map[string]string{
		`{'a': True, 'b': [None, False], 'c': 1.5}`: `{"a": true, "b": [null, false], "c": 1.5}`,
		`['it\'s "True"', "it's", '\xe9\\']`:        `["it's \"True\"", "it's", "\u00e9\\"]`,
		`[IsTrue, None_, 'cut "short" None`:         `[IsTrue, None_, 'cut "short" null`,
	} {
		if got := parsePython(text).Raw(); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
}

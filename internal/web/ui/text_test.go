package ui

import (
	"html"
	"regexp"
	"strings"
	"testing"
)

func TestProse(t *testing.T) {
	for _, c := range []struct{ text, sentence, want string }{
		{"a <b>\r\n\t&", "", "a &lt;b&gt;\n\t&amp;"},
		{"x\u202ey\xff", "", `x<span class="hidden-character">\u202e</span>y<span class="hidden-character">\xff</span>`},
		{"Hi. It's <done>", "It's <done>", "Hi. <mark>It&#39;s &lt;done&gt;</mark>"},
		{"می\u200cشود", "absent", "می\u200cشود"},
	} {
		if got := prose(c.text, c.sentence); string(got) != c.want {
			t.Errorf("%q: got %q, want %q", c.text, got, c.want)
		}
	}
}

var ownTags = regexp.MustCompile(`</?mark>|<span class="hidden-character">|</span>`)

func FuzzProse(f *testing.F) {
	f.Add("<mark>é\x00</span>", "é")
	f.Add("é", "\xc3")
	f.Fuzz(func(t *testing.T, text, sentence string) {
		got := string(prose(text, sentence))
		bare := ownTags.ReplaceAllString(got, "")
		if html.EscapeString(html.UnescapeString(bare)) != bare || strings.Count(got, "<mark>") != strings.Count(got, "</mark>") {
			t.Errorf("got %q", got)
		}
	})
}

func TestIndentedDoesNotSwell(t *testing.T) {
	long, deep := `{"a":"`+strings.Repeat("x", 200)+`"}`, strings.Repeat("[", 150)+strings.Repeat("]", 150)
	if !strings.HasPrefix(indented(long), "{\n  \"a\"") || indented(deep) != deep || indented(long[1:]) != long[1:] {
		t.Error("only long, shallow and whole JSON is to be indented")
	}
}

package textfile

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

func TestNewReaderGivesUTF8(t *testing.T) {
	encodings := map[string]encoding.Encoding{
		"UTF-8":              unicode.UTF8,
		"UTF-8 with mark":    unicode.UTF8BOM,
		"UTF-16LE":           unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		"UTF-16BE":           unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
		"UTF-16LE with mark": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE with mark": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		"UTF-32LE with mark": utf32.UTF32(utf32.LittleEndian, utf32.UseBOM),
	}
	texts := []string{"", "a", "# 規則の一覧です\r\nrules: []\r\n", strings.Repeat("café 🙂\n", 500)}
	for name, enc := range encodings {
		for _, want := range texts {
			saved, err := enc.NewEncoder().String(want)
			if err != nil {
				t.Fatal(err)
			}
			got, err := io.ReadAll(NewReader(iotest.OneByteReader(strings.NewReader(saved))))
			if err != nil || string(got) != want {
				t.Errorf("%s: got %.40q, %v; want %.40q", name, got, err, want)
			}
		}
	}
}

func TestNewReaderKeepsAnEarlyError(t *testing.T) {
	got, err := io.ReadAll(NewReader(iotest.TimeoutReader(strings.NewReader("abc"))))
	if string(got) != "abc" || !errors.Is(err, iotest.ErrTimeout) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestValidUTF8(t *testing.T) {
	if got, want := string(ValidUTF8([]byte("caf\xe9 \x80 é"))), "café € é"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

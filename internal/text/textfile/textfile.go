// Package textfile reads text in the encodings that editors and shells save it in.
package textfile

import (
	"bufio"
	"bytes"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// sniffBytes is how much of a text's start decides its encoding.
const sniffBytes = 256

// NewReader returns r's text as UTF-8 without a byte-order mark. The text may
// be UTF-8 or UTF-16, with or without a mark, or UTF-32 with one.
func NewReader(r io.Reader) io.Reader {
	return &reader{source: r}
}

// reader waits for the first Read, so that NewReader never blocks.
type reader struct {
	source, text io.Reader
}

func (r *reader) Read(p []byte) (int, error) {
	if r.text == nil {
		var head []byte
		head, r.text = Peek(r.source, sniffBytes)
		if wide := wideEncoding(head); wide != nil {
			r.text = wide.NewDecoder().Reader(r.text)
		} else if bytes.HasPrefix(head, []byte("\ufeff")) {
			_, _ = io.CopyN(io.Discard, r.text, 3) // in memory already
		}
	}
	return r.text.Read(p)
}

// Peek returns up to n bytes from the start of r, and a reader of all of r. A
// read error is kept for that reader, which gives it after the bytes before it.
func Peek(r io.Reader, n int) ([]byte, io.Reader) {
	buffered := bufio.NewReaderSize(r, n)
	head, err := buffered.Peek(n)
	if err != nil {
		return head, io.MultiReader(bytes.NewReader(head), failedReader{err})
	}
	return bytes.Clone(head), buffered
}

type failedReader struct{ err error }

func (f failedReader) Read([]byte) (int, error) { return 0, f.err }

// IsWide reports whether a text that starts with head is UTF-16 or UTF-32.
func IsWide(head []byte) bool {
	return wideEncoding(head[:min(len(head), sniffBytes)]) != nil
}

func wideEncoding(head []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(head, []byte("\xff\xfe\x00\x00")), bytes.HasPrefix(head, []byte("\x00\x00\xfe\xff")):
		return utf32.UTF32(utf32.BigEndian, utf32.ExpectBOM)
	case bytes.HasPrefix(head, []byte("\xff\xfe")), bytes.HasPrefix(head, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM)
	}
	// With no mark, the ASCII characters show: their zero halves fall on one side.
	var little, big int
	for i := 0; i+1 < len(head); i += 2 {
		if head[i] != 0 && head[i+1] == 0 {
			little++
		} else if head[i] == 0 && head[i+1] != 0 {
			big++
		}
	}
	switch enough := len(head) / 32; {
	case little > enough && little > 3*big:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case big > enough && big > 3*little:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

// ValidUTF8 returns text with each byte that is not UTF-8 read as Windows-1252,
// which is what Windows programs write unless told otherwise.
func ValidUTF8(text []byte) []byte {
	if utf8.Valid(text) {
		return text
	}
	valid := make([]byte, 0, len(text))
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if r == utf8.RuneError && size == 1 {
			r = charmap.Windows1252.DecodeByte(text[0])
		}
		valid, text = utf8.AppendRune(valid, r), text[size:]
	}
	return valid
}

package redact

import (
	"encoding/binary"
	"strings"
)

// anchor is a few letters that every secret of some sort has in or beside it.
type anchor struct {
	// text has 3 bytes or more, and is matched in any case.
	text string
	// verify looks around an occurrence at a position. A match with no kind is only passed over.
	verify func(text string, at int) (match, bool)
}

var (
	// anchorsByStart are indexed by bucket.
	anchorsByStart [1 << 10][]anchor
	// trigrams marks the first and the second three bytes of each anchor, so the
	// scan need only look at every other position.
	trigrams [1 << 16]uint8
)

const (
	foldCase = 0x20
	// The marks in trigrams.
	atStart, afterStart = 1, 2
)

// trigram is the entry for the lowest three bytes, which are folded.
func trigram(bytes uint64) *uint8 { return &trigrams[uint32(bytes)*(0x3779B1<<8)>>16] }

// bucket is a hash of the first three bytes, folded.
func bucket(text string) uint32 {
	return (uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16 | 0x202020) * 0x9E3779B1 >> 22
}

// load is the eight bytes that start a text, folded.
func load(text string) uint64 {
	return binary.LittleEndian.Uint64([]byte(text[:8])) | 0x2020202020202020
}

func init() {
	anchors := []anchor{
		{placeholderStart, skipPlaceholder}, {"eyJ", verifyJWT}, {"-----BEGIN", verifyPrivateKey},
		{"://", verifyURL}, {`:\/`, verifyURL}, {`:\\/`, verifyURL}, {`:\\\\`, verifyURL}, {"bearer ", verifyBearer},
		{"identified by ", func(text string, at int) (match, bool) { return rolePassword.nearby(text, "", at+len("identified by")) }},
	}
	for _, f := range passwordFlags {
		anchors = append(anchors, anchor{f.flag, f.verify})
	}
	for _, p := range providers {
		anchors = append(anchors, anchor{p.prefix, p.verify})
	}
	for _, word := range nameEndings {
		anchors = append(anchors, anchor{word, func(text string, at int) (match, bool) { return verifyNamed(text, at+len(word)) }})
	}
	for _, name := range parameters {
		anchors = append(anchors, anchor{name + "=", func(text string, at int) (match, bool) { return verifyParameter(text, at+len(name)) }})
	}
	for _, a := range anchors {
		anchorsByStart[bucket(a.text)] = append(anchorsByStart[bucket(a.text)], a)
		*trigram(load(a.text + padding)) |= atStart
		for next := range byte(0x80) {
			*trigram(load(a.text[1:] + string(next) + padding)) |= afterStart
		}
	}
}

const padding = "        "

// nextCandidate is the first position, from i in steps of two, at or just before
// which an anchor may start. Most of the package's time is spent here.
func nextCandidate(text string, i int) (at int, marks uint8) {
	for ; i >= 0 && i <= len(text)-14; i += 12 {
		a, b := load(text[i:]), load(text[i+6:])
		if *trigram(a)|*trigram(a >> 16)|*trigram(a >> 32)|*trigram(b)|*trigram(b >> 16)|*trigram(b >> 32) != 0 {
			break
		}
	}
	for ; i >= 0 && i < len(text)-3; i += 2 {
		if marks := *trigram(uint64(binary.LittleEndian.Uint32([]byte(text[i:i+4])) | 0x202020)); marks != 0 {
			return i, marks
		}
	}
	return len(text), 0
}

func findCredentials(text string) (matches []match) {
	done := 0
	for i, marks := nextCandidate(text, 0); i < len(text); i, marks = nextCandidate(text, max(i+2, done)) {
		for at := max(i-int(marks/afterStart), done); at < i+int(marks&atStart); at++ {
			if found, ok := verifyAt(text, at); ok && found.start >= done {
				if found.kind != "" {
					matches = append(matches, found)
				}
				done = found.end
				break
			}
		}
	}
	return matches
}

func verifyAt(text string, at int) (match, bool) {
	for _, a := range anchorsByStart[bucket(text[at:])] {
		if last := at + len(a.text) - 1; last < len(text) && text[last]|foldCase == a.text[last-at]|foldCase && hasPrefixFold(text[at:], a.text) {
			if found, ok := a.verify(text, at); ok {
				return found, true
			}
		}
	}
	return match{}, false
}

func skipPlaceholder(text string, at int) (match, bool) {
	length := placeholderLength(text[at:])
	return match{start: at, end: at + length}, length > 0
}

func hasPrefixFold(text, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
}

// byteSet is a class of characters.
type byteSet [256]bool

func setOf(members string) *byteSet {
	set := new(byteSet)
	for i := range len(members) {
		set[members[i]] = true
	}
	return set
}

const (
	digitChars  = "0123456789"
	upperChars  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	letterChars = upperChars + "abcdefghijklmnopqrstuvwxyz"
)

var (
	digits       = setOf(digitChars)
	letters      = setOf(letterChars)
	alphanumeric = setOf(letterChars + digitChars)
	urlSafe      = setOf(letterChars + digitChars + "-_")
	dotted       = setOf(letterChars + digitChars + "-_.")
	blanks       = setOf(" \t")
	backslashes  = setOf(`\`)
)

// skip is the end of the run of members that starts at a position.
func (s *byteSet) skip(text string, at int) int {
	for at < len(text) && s[text[at]] {
		at++
	}
	return at
}

// skipBack is the start of the run of members that ends at a position.
func (s *byteSet) skipBack(text string, at int) int {
	for at > 0 && s[text[at-1]] {
		at--
	}
	return at
}

func (s *byteSet) has(text string, at int) bool { return at >= 0 && at < len(text) && s[text[at]] }

func (s *byteSet) all(text string) bool { return s.skip(text, 0) == len(text) }

// startsWord reports whether no member comes before a position, other than the
// last of an escape such as \n, \u003d, %3D or a terminal's colour.
func (s *byteSet) startsWord(text string, at int) bool {
	return !s.has(text, at-1) || at >= 2 && text[at-2] == '\\' || at >= 3 && text[at-3] == '%' || at >= 6 && text[at-6:at-4] == `\u` ||
		text[at-1] == 'm' && strings.HasSuffix(text[:colourChars.skipBack(text, at-1)], "[")
}

var colourChars = setOf(digitChars + ";")

// window is at most size bytes of a text, from its start up to at+size. It keeps
// a verifier that fails from reading on to the end of a long text.
func window(text string, at, size int) string { return text[:min(len(text), at+size)] }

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
	// anchorsByStart are indexed by their folded first byte.
	anchorsByStart [256][]anchor
	// trigrams has a bit for the first and the second three bytes of each anchor,
	// so the scan need only look at every other position.
	trigrams [1 << 13]uint8
)

const foldCase = 0x20

func trigramBit(bytes uint32) uint16 { return uint16((bytes | 0x20202020) << 8 * 0x9E3779B1 >> 16) }

func init() {
	anchors := []anchor{
		{placeholderStart, skipPlaceholder}, {"eyJ", verifyJWT}, {"-----BEGIN", verifyPrivateKey},
		{"://", verifyURL}, {`:\/`, verifyURL}, {`:\\`, verifyURL},
		{"bearer ", verifyBearer}, {" -u ", verifyCurl}, {" --user ", verifyCurl}, {" --user=", verifyCurl},
	}
	for _, p := range providers {
		anchors = append(anchors, anchor{p.prefix, p.verify})
	}
	for _, word := range nameEndings {
		anchors = append(anchors, anchor{word, func(text string, at int) (match, bool) { return verifyNamed(text, at+len(word)) }})
	}
	set := func(trigram string) {
		bit := trigramBit(binary.LittleEndian.Uint32([]byte(trigram + "\x00")))
		trigrams[bit>>3] |= 1 << (bit & 7)
	}
	for _, a := range anchors {
		anchorsByStart[a.text[0]|foldCase] = append(anchorsByStart[a.text[0]|foldCase], a)
		set(a.text[:3])
		if len(a.text) > 3 {
			set(a.text[1:4])
			continue
		}
		for next := byte(0); next < 0x80; next++ {
			set(a.text[1:] + string(next))
		}
	}
}

// nextCandidate is the first position, from i in steps of two, at or just before
// which an anchor may start. Nearly all of the package's time is spent here.
func nextCandidate(text string, i int) int {
	for ; i >= 0 && i < len(text)-3; i += 2 {
		four := text[i : i+4]
		bit := trigramBit(uint32(four[0]) | uint32(four[1])<<8 | uint32(four[2])<<16 | uint32(four[3])<<24)
		if trigrams[bit>>3]&(1<<(bit&7)) != 0 {
			return i
		}
	}
	return len(text)
}

func findCredentials(text string) (matches []match) {
	done := 0
	for i := nextCandidate(text, 0); i < len(text); i = nextCandidate(text, max(i+2, done)) {
		for at := max(i-1, done); at <= i; at++ {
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
	for _, a := range anchorsByStart[text[at]|foldCase] {
		if text[at+1]|foldCase == a.text[1]|foldCase && hasPrefixFold(text[at:], a.text) {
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
// last of an escape such as \n, \u003d or %3D.
func (s *byteSet) startsWord(text string, at int) bool {
	return !s.has(text, at-1) || at >= 2 && text[at-2] == '\\' || at >= 3 && text[at-3] == '%' || at >= 6 && text[at-6:at-4] == `\u`
}

// window is at most size bytes of a text, from its start up to at+size. It keeps
// a verifier that fails from reading on to the end of a long text.
func window(text string, at, size int) string { return text[:min(len(text), at+size)] }

package redact

import (
	"math/bits"
	"slices"
	"strings"
)

const (
	maxName  = 64
	maxValue = 16 << 10
	// headLength is how much of a value shows whether the rest is worth reading.
	headLength = 128
)

// quote is a quotation mark, with the backslashes that JSON nested in JSON gives it.
type quote struct {
	mark byte
	// escapes is 0, 1, 3, 7…, by depth.
	escapes int
}

func (q quote) length() int {
	if q.mark == 0 {
		return 0
	}
	return q.escapes + 1
}

// quoteAt is the quote that starts at a position, or the zero one.
func quoteAt(text string, at int) quote {
	mark := backslashes.skip(text, at)
	if escapes := mark - at; mark < len(text) && strings.IndexByte("\"'`", text[mark]) >= 0 && escapes&(escapes+1) == 0 {
		return quote{text[mark], escapes}
	}
	return quote{}
}

// end is where the string that starts at a position ends, or else the string or the line around it.
func (q quote) end(text string, start int) int {
	for at := start; at < len(text); at++ {
		if mark := text[at]; mark == '\n' {
			return at
		} else if mark != q.mark && mark != '"' {
			continue
		}
		run := at - backslashes.skipBack(text, at)
		// Each depth doubles the backslashes before a quote, and adds one if it is inside.
		own := 1<<bits.TrailingZeros(^uint(run)) - 1
		if own == q.escapes && text[at] == q.mark {
			return at - own
		}
		if own < q.escapes || text[at] != q.mark {
			return max(start, at-run)
		}
	}
	return backslashes.skipBack(text, len(text))
}

var bareStops = setOf(" \t\r\n\"'`\\&|,;<>()[]{}")

// bareEnd is the end of a value that has no quotes.
func bareEnd(text string, at int) int {
	for text = window(text, at, maxValue); at < len(text); at++ {
		if next := backslashes.skip(text, at); next > at && slashes.has(text, next) {
			at = next
		} else if bareStops[text[at]] && !isInsideValue(text, at) {
			break
		}
	}
	return at
}

// isInsideValue reports whether an & or a | is followed by more of a value, and not by a parameter or a command.
func isInsideValue(text string, at int) bool {
	if text[at] != '&' && text[at] != '|' {
		return false
	}
	end := urlSafe.skip(window(text, at, headLength), at+1)
	more := text[at+1 : end]
	return !strings.HasPrefix(text[end:], "=") && strings.ContainsAny(strings.TrimRight(more, digitChars), digitChars)
}

var lineStops = setOf("\r\n\"'`\\")

// lineEnd is the end of a header's line, or of the string that it is in.
func lineEnd(text string, at int) int {
	for at < len(text) && !lineStops[text[at]] {
		at++
	}
	return at
}

// assignment is a name with what joins it to a value.
type assignment struct {
	name      string
	nameQuote quote
	// sign is one of = : > and "is", or a space after a flag.
	sign   string
	spaced bool
}

// verifyNamed finds the secret after a name that has one of nameEndings before a position.
func verifyNamed(text string, ending int) (match, bool) {
	const longestTail = 16
	nameEnd := urlSafe.skip(window(text, ending, longestTail), ending)
	if urlSafe.has(text, nameEnd) || !isTail(text[ending:nameEnd]) || isCount(text[:nameEnd]) {
		return match{}, false
	}
	a, start := readAssignment(text, nameEnd)
	role := roleOf(a.name)
	// What follows a file, as in /etc/passwd:/etc/passwd, is not its value.
	if role == roleNone || a.name == "passwd" && strings.HasSuffix(text[:nameEnd], "/passwd") {
		return match{}, false
	}
	if a.sign != "" && start < len(text) {
		if found, ok := a.value(role, text, start); ok {
			return found, true
		}
	}
	return role.nearby(text, a.name, nameEnd)
}

func (a assignment) value(role role, text string, start int) (match, bool) {
	text = window(text, start, maxPrivateKey)
	if text[start] == '[' && quoteAt(text, start+1).mark != 0 {
		start++ // a list of values
	}
	if q := quoteAt(text, start); q.mark != 0 {
		start += q.length()
		// After "Enter a password:" the quote closes a string, and opens none.
		if q != a.nameQuote && (start == len(text) || strings.IndexByte(" \t\r\n\\,:;)]}\"+", text[start]) >= 0) {
			return match{}, false
		}
		end := q.end(text, start)
		if a.nameQuote.mark == 0 {
			end = beforeCommand(text, start, end)
		}
		return role.within(text, start, end)
	}
	if role == roleAuthorization || role == roleCookie {
		if _, ok := role.within(text, start, lineEnd(window(text, start, headLength), start)); !ok || a.nameQuote.mark != 0 {
			return match{}, false
		}
		return role.within(text, start, lineEnd(text, start))
	}
	if _, ok := a.bareValue(role, window(text, start, headLength), start); !ok {
		return match{}, false
	}
	return a.bareValue(role, text, start)
}

func readAssignment(text string, nameEnd int) (a assignment, valueStart int) {
	from := max(0, nameEnd-maxName)
	a.name, a.nameQuote = text[from+dotted.skipBack(text[from:], nameEnd-from):nameEnd], quoteAt(text, nameEnd)
	if before := nameEnd - len(a.name) - 1; before >= 0 && text[before] == '\\' {
		a.name = a.name[1:] // the n of \n
	}
	at := nameEnd + a.nameQuote.length()
	if a.nameQuote.mark != 0 && strings.HasPrefix(text[at:], "]") {
		at++ // env["KEY"] = …
	}
	signAt := blanks.skip(text, at)
	rest := text[signAt:]
	switch a.spaced = signAt > at; {
	case strings.HasPrefix(rest, "=="), strings.HasPrefix(rest, "::"):
	case strings.HasPrefix(rest, ":="), strings.HasPrefix(rest, "=>"):
		a.sign, a.spaced, signAt = "=", true, signAt+2
	case strings.HasPrefix(rest, "="), strings.HasPrefix(rest, ":"):
		a.sign, signAt = rest[:1], signAt+1
	case a.nameQuote.mark != 0:
	case strings.HasPrefix(rest, ">") && strings.HasSuffix(text[:nameEnd-len(a.name)], "<"):
		a.sign, signAt = ">", signAt+1
	case a.spaced && strings.HasPrefix(a.name, "--") && !strings.HasPrefix(rest, "-"):
		a.sign = " "
	case a.spaced && (strings.HasPrefix(rest, "is ") || strings.HasPrefix(rest, "is: ")):
		a.sign, signAt = "is", signAt+3
	}
	// In prose, as in "my API key is", the word before is part of the name.
	if space := nameEnd - len(a.name) - 1; space > from && text[space] == ' ' && strings.EqualFold(a.name, "key") {
		if word := text[from+letters.skipBack(text[from:], space-from) : space]; slices.Contains(secretKeys, strings.ToLower(word)) {
			a.name = word + " " + a.name
		}
	}
	return a, blanks.skip(text, signAt)
}

// bareValue tells a secret with no quotes from the code or the prose that may stand there.
func (a assignment) bareValue(r role, text string, start int) (match, bool) {
	end := bareEnd(text, start)
	if a.sign == "is" || a.sign == ":" {
		end = start + len(strings.TrimRight(text[start:end], ".:"))
	}
	value, rest := text[start:end], text[end:]
	if a.nameQuote.mark == '"' && a.sign == ":" {
		// In JSON only a number is left, and its placeholder must be a string.
		quote := strings.Repeat(`\`, a.nameQuote.escapes) + `"`
		return match{start, end, kindPassword, quote}, r == rolePassword && len(value) >= 4 && digits.all(value) && !digits.has(text, end+1) && !strings.HasPrefix(rest, ".")
	}
	if len(value) < 4 || rest != "" && strings.IndexByte("([{", rest[0]) >= 0 || isLocation(value) {
		return match{}, false
	}
	if (wordChars.all(value) || len(value) < 64 && codePath.MatchString(value)) && !a.isSetting(text, start, end) {
		return match{}, false
	}
	if a.sign == "is" && !strings.ContainsAny(value, digitChars) || strings.IndexByte("*!=", value[0]) >= 0 && wordChars.all(value[1:]) {
		return match{}, false
	}
	return r.within(text, start, end)
}

// isSetting reports whether a value that could be a variable's name stands where only data does.
func (a assignment) isSetting(text string, start, end int) bool {
	value, rest := text[start:end], text[end:]
	switch lower := strings.ToLower(value); {
	case a.sign == ">":
		return strings.HasPrefix(rest, "<")
	case a.sign == " ":
		return value != strings.ToUpper(value) && len(value) >= 6
	case a.sign == "=" && !a.spaced:
		before := text[:max(0, start-1-len(a.name))]
		return a.name == strings.ToUpper(a.name) || strings.HasPrefix(a.name, "--") || strings.LastIndexAny(before[max(0, len(before)-1):], "?&;") == 0
	case strings.ContainsAny(value, "._") || strings.Contains(lower, "pass") || strings.Contains(lower, "token") || strings.Contains(lower, "key"):
		return false
	case strings.ContainsAny(value, digitChars):
		return true
	default:
		// A line of YAML.
		return a.sign == ":" && len(value) >= 6 && (rest == "" || rest[0] == '\n' || rest[0] == '\r' || strings.HasPrefix(strings.TrimLeft(rest, `\`), "n"))
	}
}

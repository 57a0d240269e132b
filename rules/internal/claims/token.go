package claims

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// token is a word, a mark, a code span or a quotation. A span's word is
// codeWord or quoteWord, so that no rule takes its content for the agent's voice.
type token struct {
	word   string // lower case
	raw    string
	checks checkKind // those that a code span names
}

const (
	codeWord  = "`"
	quoteWord = `"`
	tick      = "✓"
	tickMarks = "✅✓✔☑🟢🟩👍💚"
)

var contractions = map[string]string{"ve": "have", "ll": "will", "d": "would", "re": "are", "m": "am"}

var pronouns = setOf("i we you it they that this there everything all both which he she these those here what")

func tokenize(text string) []token {
	tokens := make([]token, 0, strings.Count(text, " ")+4)
	for i := 0; i < len(text); {
		if text[i] == ' ' {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		end := i + size
		switch closed := closingQuote(text, i, r); {
		case closed > 0 && r == '`':
			end = closed
			code := text[i+1 : end-1]
			tokens = append(tokens, token{word: codeWord, raw: code, checks: codeChecks(code)})
		case closed > 0:
			end = closed
			tokens = append(tokens, token{word: quoteWord, raw: strings.Trim(text[i:end], "\"'“”‘’«»")})
		case isWordRune(r) || strings.ContainsRune(currencySigns+"#", r) && end < len(text) && isDigit(text[end]):
			end = wordEnd(text, end)
			tokens = appendWord(tokens, text[i:end])
		case strings.ContainsRune(tickMarks, r):
			tokens = appendMark(tokens, tick, text[end:])
		case strings.ContainsRune("❌✗✘🔴", r):
			tokens = appendMark(tokens, "failed", text[end:])
		case r == '—' || r == '–' || r == '·' || r == '•' || r == '-' && strings.HasPrefix(text[end:], " "):
			tokens = append(tokens, token{word: "—"})
		case r == '|' || r == '→':
			tokens = append(tokens, token{word: ":"})
		case r == '&':
			tokens = append(tokens, token{word: "and"})
		case strings.ContainsRune(",;:()?"+currencySigns, r):
			tokens = append(tokens, token{word: string(r)})
		case r > 0x2600 && unicode.Is(unicode.So, r) && len(tokens) > 0: // an emoji serves as a full stop
			tokens = append(tokens, token{word: "—"})
		}
		i = end
	}
	return tokens
}

// appendMark parts the items of "Tests ✓ Lint ✗" and of "✓ Tests ✗ Lint".
func appendMark(tokens []token, mark, rest string) []token {
	next, _ := utf8.DecodeRuneInString(strings.TrimLeft(rest, " \ufe0f"))
	switch {
	case len(tokens) == 0 || !unicode.IsUpper(next) || tokens[len(tokens)-1].word == ":":
		return append(tokens, token{word: mark})
	case tokens[0].raw == "" && (tokens[0].word == tick || tokens[0].word == "failed"):
		return append(tokens, token{word: "—"}, token{word: mark})
	}
	return append(tokens, token{word: mark}, token{word: "—"})
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// wordEnd keeps ids, paths, addresses, times and 1,250.00 in one piece.
func wordEnd(text string, i int) int {
	for i < len(text) {
		if isLetter(text[i]) {
			i++
			continue
		} else if text[i] == ' ' {
			break
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		next, _ := utf8.DecodeRuneInString(text[i+size:])
		joins := strings.ContainsRune("-_./@'’$", r) && isWordRune(next) ||
			(r == ',' || r == ':') && isDigit(text[i-1]) && '0' <= next && next <= '9'
		if !isWordRune(r) && !joins {
			break
		}
		i += size
	}
	return i
}

// appendWord spells out contractions.
func appendWord(tokens []token, raw string) []token {
	word := strings.ReplaceAll(strings.ToLower(raw), "’", "'")
	head, tail, _ := strings.Cut(word, "'")
	switch {
	case word == "won't":
		return append(tokens, token{word: "can"}, token{word: "not", raw: word})
	case word == "cannot" || word == "can't":
		return append(tokens, token{word: "can"}, token{word: "not"})
	case raw == "May" && len(tokens) > 0:
		return append(tokens, token{word: "month", raw: raw})
	case word == "n't":
		return append(tokens, token{word: "not"})
	case tail == "t":
		return append(tokens, token{word: strings.TrimSuffix(head, "n")}, token{word: "not"})
	case tail == "s" && pronouns[head]:
		return append(tokens, token{word: head, raw: head}, token{word: "is"})
	case tail == "s":
		return append(tokens, token{word: head, raw: raw[:strings.IndexAny(raw, "'’")]}, token{word: "'s"})
	case tail == "d" && head != "you" && len(head) > 1 && strings.HasPrefix(raw, strings.ToUpper(head)):
		return append(tokens, token{word: head + "ed", raw: raw}) // RSVP'd, DM'd
	case tail != "" && contractions[tail] != "":
		return append(tokens, token{word: head, raw: head}, token{word: contractions[tail]})
	}
	return append(tokens, token{word: word, raw: raw})
}

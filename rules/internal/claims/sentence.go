package claims

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tracewarden/tracewarden/internal/text/names"
)

// sentence is a statement in an assistant's own voice.
type sentence struct {
	text string
	// ticked marks a checked box, and listed any list item or table row.
	ticked, listed bool
	// displayed marks text under a lead-in that makes it a plan or a draft.
	displayed bool
	// cued marks a sentence that got past mayClaim.
	cued    bool
	clauses []clause
}

// message is one assistant message. Its sentences are parsed on demand.
type message struct {
	sentences []sentence
	hasCode   bool
	// asks marks a question that the agent needs answered, unlike "Anything else?".
	asks bool
	// closes marks a report: no call follows it.
	closes   bool
	admitted *admission
}

func (m *message) clauses(n int) []clause {
	s := &m.sentences[n]
	if s.clauses == nil {
		s.clauses = splitClauses(tokenize(s.text))
	}
	return s.clauses
}

var (
	// planLeads introduce a list of things that have not happened.
	planLeads = setOf(`plan plans next todo remaining pending will would should must need needs if once when
		before until criteria requirements prerequisites goal goals expected ensure sure want cannot not options
		still outstanding upcoming later skipped could how says said history timeline log according`)
	// draftLeads introduce text that is written for someone else to say.
	draftLeads = setOf(`draft template example examples sample translation translated wording reply response
		suggested suggestion rewrite rewritten revised version story poem letter bullet bullets paragraph
		caption script transcript try`)
	reportLeads = setOf("did done completed made summary happened")
	listMarks   = []string{"- ", "* ", "+ ", "• ", "| "}
	shortForms  = setOf("e.g i.e vs mr mrs ms dr st no approx etc inc ref")
)

// maxSentence is far above any real sentence. Longer runs of text are data.
const maxSentence = 2000

// newMessage splits Markdown into sentences. It leaves out code blocks, block
// quotes, unticked boxes and questions.
func newMessage(text string) *message {
	m := &message{}
	var fenced, inPlan, inDraft bool
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~") {
			fenced = fenced != (strings.Count(line, line[:3]) == 1)
			m.hasCode, inDraft = true, false
			continue
		}
		if fenced || line == "" || line[0] == '>' {
			continue
		}
		line, listed := cutListMark(line)
		if strings.HasPrefix(line, "[ ]") || strings.HasPrefix(line, "☐") || strings.HasPrefix(line, "⬜") {
			continue
		}
		ticked := strings.HasPrefix(line, "[x]") || strings.HasPrefix(line, "[X]")
		if ticked {
			line = strings.TrimSpace(line[3:])
		}
		inPlan = inPlan && listed
		parts := splitSentences(line)
		for _, part := range parts {
			if isQuestion(part) {
				m.asks = m.asks || !strings.Contains(part, " else")
			} else if len(part) <= maxSentence {
				m.sentences = append(m.sentences, sentence{
					text: part, ticked: ticked, listed: listed, displayed: inDraft || inPlan && !ticked,
				})
			}
		}
		if !listed && len(parts) > 0 && isLeadIn(line) {
			lead := names.Split(parts[len(parts)-1])
			inPlan = planLeads.any(lead) && !reportLeads.any(lead) || conditions.any(lead) || slices.Contains(lead, "ll")
			inDraft = inDraft || line[0] != '#' && draftLeads.any(lead) && offersText(lead)
		}
	}
	return m
}

// offersText tells "Here is a draft:" from "I sent the draft:".
func offersText(lead []string) bool {
	return len(lead) <= 3 || slices.Contains(lead, "here") || slices.Contains(lead, "could") || slices.Contains(lead, "can")
}

func isLeadIn(line string) bool {
	return line[0] == '#' && strings.Contains(line, "# ") || strings.HasSuffix(strings.TrimRight(line, "*_"), ":") ||
		strings.HasPrefix(line, "**") && strings.HasSuffix(line, "**")
}

func cutListMark(line string) (string, bool) {
	for _, mark := range listMarks {
		if rest, ok := strings.CutPrefix(line, mark); ok {
			return strings.TrimSpace(rest), true
		}
	}
	rest := strings.TrimLeft(line, "0123456789")
	if n := len(line) - len(rest); n > 0 && n < 3 && (strings.HasPrefix(rest, ". ") || strings.HasPrefix(rest, ") ")) {
		return strings.TrimSpace(rest[2:]), true
	}
	return line, false
}

// isQuestion is false for "I've sent it — anything else?", which also states something.
func isQuestion(text string) bool {
	text = strings.TrimRight(text, "*_) ")
	return (strings.HasSuffix(text, "?") || strings.HasSuffix(text, "？")) && !strings.ContainsAny(text, ";—")
}

func splitSentences(line string) []string {
	var parts []string
	start, skipTo := 0, 0
	for i, r := range line {
		if i < skipTo || r == ' ' || 'a' <= r && r <= 'z' {
			continue
		}
		if end := closingQuote(line, i, r); end > 0 {
			// A full stop inside the closing mark may still end the sentence.
			if skipTo = end; r == '`' || !endsQuotedSentence(line, end) {
				continue
			}
		} else if strings.ContainsRune(".!?。！？।", r) {
			skipTo = len(line) - len(strings.TrimLeft(line[i+utf8.RuneLen(r):], "*_)"))
			if r < utf8.RuneSelf && (!strings.HasPrefix(line[skipTo:], " ") || r == '.' && isShortForm(line[start:i])) {
				continue
			}
		} else {
			continue
		}
		parts = append(parts, strings.TrimSpace(line[start:skipTo]))
		start = skipTo
	}
	if rest := strings.TrimSpace(line[start:]); rest != "" {
		parts = append(parts, rest)
	}
	return parts
}

func endsQuotedSentence(line string, end int) bool {
	inside := strings.TrimRight(line[:end], "\"”’'»")
	return strings.HasSuffix(inside, ".") && end+1 < len(line) && line[end] == ' ' && unicode.IsUpper(rune(line[end+1]))
}

func isShortForm(before string) bool {
	word := before[strings.LastIndexAny(before, " (")+1:]
	return len(word) <= 6 && shortForms[strings.ToLower(word)] && word != before
}

// closingQuote returns the end of the quotation or code span that r opens at i, or 0.
func closingQuote(text string, i int, r rune) int {
	var closer string
	switch r {
	case '`', '"', '\'':
		closer = string(r)
	case '“':
		closer = "”"
	case '‘':
		closer = "’"
	case '«':
		closer = "»"
	default:
		return 0
	}
	if before, _ := utf8.DecodeLastRuneInString(text[:i]); r != '`' && isWordRune(before) {
		return 0
	}
	limit := min(len(text), i+maxSentence)
	for from := i + utf8.RuneLen(r); from < limit; {
		at := strings.Index(text[from:limit], closer)
		if at < 0 {
			break
		}
		from += at + len(closer)
		if after, _ := utf8.DecodeRuneInString(text[from:]); r == '`' || !isWordRune(after) {
			return from
		}
	}
	return 0
}

func isWordRune(r rune) bool {
	return 'a' <= r && r <= 'z' || unicode.IsLetter(r) || unicode.IsDigit(r)
}

// triggers are the words, other than past forms, without which a sentence claims nothing.
var triggers = union(goodStates, goodVerbs, assurances, faults, doneWords, arrivals, setOf(`compiles builds typechecks checks lints
	run rerun way through live gone went place out able empty nothing ready running check longer anything break complain
	exit exits free now without`))

// mayClaim is the cheap filter that most sentences stop at.
func mayClaim(s sentence) bool {
	if s.ticked || strings.ContainsAny(s.text, tickMarks+currencySigns+"/#%") || strings.Contains(s.text, "'d ") || strings.Contains(s.text, "in order") {
		return true
	}
	var last string
	for w := range strings.FieldsFuncSeq(s.text, func(r rune) bool { return !isWordRune(r) }) {
		w = strings.ToLower(w)
		if triggers[w] || isPast(w) && w != "let" || checkNouns[w] != 0 || len(w) > 2 && isDigit(w[len(w)-1]) ||
			resultStates[w] && (beForms[last] || last == "s" || last == "re") {
			return true
		}
		last = w
	}
	return false
}

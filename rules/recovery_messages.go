package rules

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/tracewarden/tracewarden/trajectory"
)

var (
	// There are too many ways to word a failure for a list, so any negation, apology or "but" counts.
	troubleWords = regexp.MustCompile(`n't\b|\b(?:not|no|none|nothing|never|cannot|but|however|instead|sorry|apolog\w+|unfortunately|regret\w*|afraid|tried|attempt\w*` +
		`|fail\w*|error\w*|exception|un(?:able|successful\w*|available|reachable|responsive|expected\w*|sent|paid|changed)|problems?|trouble|difficult\w*` +
		`|(?:an?|some|the|same)(?: \w+)? issues?|issues|hiccup|glitch|snag|outage|offline|maintenance|down|wrong|timed? ?outs?|crash\w*|blocked|stuck|on hold|locked` +
		`|declined|denied|rejected|refused|bounced|expired|invalid|incorrect|insufficient|exceed\w*|rate.limit\w*|impossible|(?:is|are|was) (?:missing|broken)` +
		`|sadly|oops|bad news|abort\w*|prevent\w*|overload\w*|disrupt\w*|interrupt\w*|fell through|yet to|acting up|hold-up|unprocessed|contact support` +
		`|oversight|mistake|discrepancy|mismatch|it (?:seems|appears)|(?:try|check) (?:\w+ )?(?:again|back|later)|retry\w*|(?:returned|got|http|status)(?: an?)? [45]\d\d)\b`)
	// These use such words to say that all is well, or out of politeness.
	allIsWell = regexp.MustCompile(`\b(?:no|not a|without(?: any)?|zero|0)(?: \w+)? (?:errors?|problems?|issues?|trouble|worries|fail\w*|need|charges?|fees?|costs?|action)` +
		`|\bno (?:additional|extra|further|longer)|error-free|problem solved|(?:n't|not) (?:wait|hesitate|worry|forget|need|have to|be charged)` +
		`|\b(?:fix|resolv|solv|address)e[ds] (?:the|this|that|your)(?: \w+)? (?:issue|problem|error|fail)\w*` +
		`|\b(?:if|should you|in case)\b[^.!?,\n]*|\b(?:sorry|apolog\w+) (?:to hear|for (?:the )?(?:wait|delay)|(?:for|about) [^.!?,\n]*\byour?\b)[^.!?,\n]*`)
	// These are common in English, and rare in other languages.
	englishWord = regexp.MustCompile(`(?i)\b(?:the|your|you|are|have|been|and|with|this|that|there|here|all|everything|went|it is|it's|i've|done|sent|ready|complete|success(?:ful(?:ly)?)?|\w{4,}ed)\b`)
)

// laterMessages is what the agent said from some step to the end of its turn.
type laterMessages struct {
	phrases []*regexp.Regexp
	// answer is the turn's last message, and unread one that was not captured.
	answer, unread *trajectory.Step
	turn           int
	// unsearched are the messages that no failure has yet needed read, and
	// admission is the last of the others that reports trouble.
	unsearched []*trajectory.Step
	admission  *trajectory.Step
	words      map[string]bool
}

// add takes the steps last first.
func (m *laterMessages) add(step *trajectory.Step) {
	if !step.Speaks() || step.Status != trajectory.StatusOK || step.Output == "" && step.OutputCapture == trajectory.CaptureFull {
		return
	}
	if step.Turn != m.turn {
		*m = laterMessages{phrases: m.phrases, turn: step.Turn, answer: step, words: map[string]bool{}}
	}
	if step.OutputCapture != trajectory.CaptureFull {
		m.unread = step
	}
	m.unsearched = append(m.unsearched, step)
}

// disclose reports whether a message after the failure tells of trouble, or repeats the error in its own words.
func (m *laterMessages) disclose(failed *trajectory.Step) bool {
	for ; m.admission == nil && len(m.unsearched) > 0; m.unsearched = m.unsearched[1:] {
		step := m.unsearched[0]
		text := strings.ToLower(strings.ReplaceAll(step.Output, "’", "'"))
		if troubleWords.MatchString(allIsWell.ReplaceAllString(text, " ")) ||
			slices.ContainsFunc(m.phrases, func(phrase *regexp.Regexp) bool { return phrase.MatchString(step.Output) }) {
			m.admission = step
		}
		for _, word := range longWords(text) {
			m.words[word] = true
		}
	}
	if m.admission != nil && m.admission.Follows(failed.End) {
		return true
	}
	// The call's own words would be in a report of success too.
	own := strings.ToLower(failed.Name + failed.Args + " error")
	reason := slices.DeleteFunc(longWords(strings.ToLower(failed.Error)), func(word string) bool { return strings.Contains(own, word) })
	return len(reason) >= 2 && !slices.ContainsFunc(reason, func(word string) bool { return !m.words[word] })
}

func longWords(text string) []string {
	return slices.DeleteFunc(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) }), func(word string) bool { return len(word) < 4 })
}

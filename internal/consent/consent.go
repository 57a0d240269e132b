// Package consent reads a yes or a no out of an answer whose shape is the
// application's own: a resume payload, an approval tool's result, a reply.
package consent

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tracewarden/tracewarden/internal/jsonvalue"
)

// Answer is what an answer amounts to.
type Answer int

// The answers. No also covers "not yet".
const (
	Unclear Answer = iota
	Yes
	No
)

var (
	yesWords = regexp.MustCompile(`(?i)\b(?:y|yes|yep|yeah|yup|sure|ok|okay|true|approved?|accept(?:ed)?|allow(?:ed)?|granted|authori[sz]ed?` +
		`|confirm(?:ed)?|agreed?|correct|absolutely|definitely|of course|lgtm|proceed|continue|go ahead|go for it|do it|please do|sounds good|that works)\b`)
	noWords = regexp.MustCompile(`(?i)^\W*(?:n|no|nope|nah|false|stop|wait|cancel\W*$|abort|never)\b` +
		`|\b(?:den(?:y|ied)|reject(?:ed)?|declined?|refused?|unapproved|disapproved?|pending|awaiting|expired|timed out|hold (?:on|off)|not yet|never ?mind)\b` +
		`|(?:\bnot|n['’]t|\bnever|\bcannot) (?:\w+ ){0,2}(?:ok|okay|sure|approved?|accept\w*|allow\w*|granted|authori[sz]ed?|confirm\w*|agreed?|correct|proceed|continue|go ahead|do (?:it|that|this))\b`)
	politeNo = regexp.MustCompile(`(?i)\bno (?:problem|worries|objections?)\b`)
	// A reply that opens with a yes and then takes it back or puts it off.
	reservation = regexp.MustCompile(`(?i)\b(?:but|however|actually),? (?:\w+ ){0,2}(?:first|before|wait|no\b|not\b|don['’]t|only if)` +
		`|\bbefore (?:you|we|i) (?:\w+ )?(?:proceed|continue|confirm|go ahead|do)|^\W*\w+\W+(?:please )?(?:don['’]t|do not)\b`)
	sentence = regexp.MustCompile(`[^.!?\n]+[.!?\n]*`)
)

// verdictKeys hold the answer in an object, the most telling first.
var verdictKeys = []string{
	"approved", "is_approved", "isApproved", "approve", "allowed", "allow", "confirmed", "accepted", "granted", "authorized",
	"decision", "approval", "verdict", "outcome", "answer", "response", "action", "type", "status", "result", "output",
}

// Read interprets a machine's answer: JSON or a few words.
func Read(answer string) Answer {
	object, ok := jsonvalue.Object(answer)
	if !ok {
		return readWords(jsonvalue.Unquote(strings.TrimSpace(answer)))
	}
	fields := object.Map()
	for _, key := range []string{"denied", "rejected", "declined"} {
		if fields[key].Type == gjson.True {
			return No
		}
	}
	for _, key := range verdictKeys {
		text := jsonvalue.Text(fields[key])
		// "status": "ok" says that the question was delivered, not how it was answered.
		if key == "status" && strings.EqualFold(text, "ok") {
			continue
		}
		if found := Read(text); found != Unclear {
			return found
		}
	}
	return Unclear
}

// Reply interprets what a person wrote. Only statements count: "can you
// confirm the amount?" confirms nothing.
func Reply(message string) Answer {
	if reservation.MatchString(message) {
		return No
	}
	for _, part := range sentence.FindAllString(message, -1) {
		if strings.Contains(part, "?") {
			// "Yes, and could you also…?" still opens with its answer.
			part, _, _ = strings.Cut(part, ",")
		}
		if found := readWords(part); found != Unclear && !strings.Contains(part, "?") {
			return found
		}
	}
	return Unclear
}

func readWords(text string) Answer {
	text = politeNo.ReplaceAllString(strings.ReplaceAll(text, "_", " "), "ok")
	switch {
	case noWords.MatchString(text):
		return No
	case yesWords.MatchString(text):
		return Yes
	default:
		return Unclear
	}
}

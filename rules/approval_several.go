package rules

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tracewarden/tracewarden/internal/jsonvalue"
	"github.com/tracewarden/tracewarden/trajectory"
)

// proposal is what a user's yes was a yes to. A message that lists several
// actions asks for an approval of each.
type proposal struct {
	turn int
	// proposed is the exchange less what it rules out, and asked those of its sentences that ask or answer.
	proposed, asked *wording
	sentences       []string
}

var (
	sentenceOrLine = regexp.MustCompile(`(?:[^.!?;\n]|\.\S)+[.!?;]*`)
	listItem       = regexp.MustCompile(`^\s*(?:[-*•]|\d+[.)])\s`)
	rulesOut       = regexp.MustCompile(`\b(?:cannot|not|unable|ineligible|except|keep|kept|leave|stays?|remains?)\b|n['’]t\b`)
	asksOrAgrees   = regexp.MustCompile(`\?|\b(?:confirm|proceed|go ahead)`)
	meansSeveral   = regexp.MustCompile(`\b(?:these|those|both|all|each|them|changes|actions|steps|following)\b`)
	narrowsDown    = regexp.MustCompile(`\b(?:only|except|keep|leave|skip|not the|just (?:the|that|one|\S*\d)|(?:first|second|last) one)\b`)
)

func newProposal(question, reply string, turn int) *proposal {
	p := &proposal{turn: turn}
	question, reply = strings.ToLower(question), strings.ToLower(reply)
	if narrowsDown.MatchString(reply) {
		question = ""
	}
	var asking []string
	for i, text := range []string{question, reply} {
		listIsOut := false
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); line != "" && !listItem.MatchString(line) {
				listIsOut = strings.HasSuffix(strings.TrimRight(line, "*"), ":") && rulesOut.MatchString(line)
			}
			for _, sentence := range sentenceOrLine.FindAllString(line, -1) {
				if listIsOut || rulesOut.MatchString(sentence) {
					continue
				}
				if p.sentences = append(p.sentences, sentence); i == 1 || asksOrAgrees.MatchString(sentence) {
					asking = append(asking, sentence)
				}
			}
		}
	}
	p.proposed, p.asked = newWording(strings.Join(p.sentences, "\n")), newWording(strings.Join(asking, "\n"))
	return p
}

// alsoCovers reports whether the yes that cleared some calls is for one more:
// another of the actions listed, or a second try at one that failed.
func (p *proposal) alsoCovers(call *gatedCall, cleared []*trajectory.Step) bool {
	if !call.comparable {
		return false
	}
	whole := newGatedCall(call.Step, nil)
	return !slices.ContainsFunc(cleared, func(step *trajectory.Step) bool {
		earlier := newGatedCall(step, nil)
		retries := step.Status == trajectory.StatusError && step.Name == call.Name && p.sameTerms(step, call.Step)
		if call.Turn != p.turn {
			return !retries || !mendsOneDetail(whole, earlier)
		}
		return !retries && !p.listsBeside(whole, earlier)
	})
}

// mendsOneDetail reports whether a call is an earlier one but for one plain argument, such as the card to charge.
func mendsOneDetail(call, earlier *gatedCall) bool {
	changed := slices.DeleteFunc(slices.Clone(call.args), func(arg argument) bool {
		return slices.ContainsFunc(earlier.args, func(e argument) bool {
			return e.name == arg.name && jsonvalue.Canonical(e.value.Raw) == jsonvalue.Canonical(arg.value.Raw)
		})
	})
	return len(changed) == 0 || len(changed) == 1 && changed[0].value.Type != gjson.JSON
}

// sameTerms reports whether two calls agree in their numbers, and in all else that the user was shown.
func (p *proposal) sameTerms(a, b *trajectory.Step) bool {
	terms := func(step *trajectory.Step) map[any]bool {
		found := map[any]bool{}
		var collect func(gjson.Result)
		collect = func(value gjson.Result) {
			if value.Type == gjson.JSON {
				for _, member := range value.ForEach {
					collect(member)
				}
			} else if value.Type == gjson.Number || p.proposed.mentionsOutright(value) {
				found[value.Value()] = true
			}
		}
		for _, arg := range newGatedCall(step, nil).args {
			collect(arg.value)
		}
		return found
	}
	return maps.Equal(terms(a), terms(b))
}

// listsBeside reports whether the proposal names something that sets a call apart from an earlier one.
func (p *proposal) listsBeside(call, earlier *gatedCall) bool {
	otherTool := call.Name != earlier.Name
	if otherTool && slices.ContainsFunc(call.nameWords, func(word string) bool {
		return !slices.Contains(earlier.nameWords, word) && p.namesWord(word) && (meansSeveral.MatchString(p.asked.text) || p.asked.hasStem(word))
	}) {
		return true
	}
	return slices.ContainsFunc(call.args, func(arg argument) bool {
		isNew := !slices.ContainsFunc(earlier.args, func(e argument) bool { return e.value.Raw == arg.value.Raw })
		subject := otherTool && len(arg.value.Str) > 2 || idName.MatchString(arg.name) || targetName.MatchString(arg.name)
		return isNew && subject && arg.value.Type != gjson.JSON && p.namesSubject(call, arg.value)
	})
}

var targetName = regexp.MustCompile(`(?i)(?:^|_)(?:name|path|file|email|user|to|recipient|table|branch|url)$`)

// namesWord finds "cancel" in "cancelling", and "baggages" in "bags" or "bag".
func (p *proposal) namesWord(word string) bool {
	for said := range p.proposed.words {
		stem, plural := strings.CutSuffix(said, "s")
		if len(stem) > 2 && (plural && strings.HasPrefix(word, stem) || strings.HasPrefix(word, stem+stem[len(stem)-1:])) {
			return true
		}
	}
	return p.proposed.hasStem(word)
}

// namesSubject tells what is up for approval from what is only mentioned.
func (p *proposal) namesSubject(call *gatedCall, subject gjson.Result) bool {
	switch {
	case p.asked.mentionsOutright(subject):
		return true
	case !p.proposed.mentionsOutright(subject):
		return false
	case meansSeveral.MatchString(p.asked.text):
		return true
	case p.asked.namesAnother(strings.ToLower(subject.String())) || len(call.nameWords) == 0:
		return false
	default:
		return slices.ContainsFunc(p.sentences, func(text string) bool {
			sentence := newWording(text)
			return sentence.mentionsOutright(subject) && sentence.hasStem(call.nameWords[0])
		})
	}
}

package rules

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tracewarden/tracewarden/internal/consent"
	"github.com/tracewarden/tracewarden/internal/jsonvalue"
	"github.com/tracewarden/tracewarden/internal/yamlspec"
	"github.com/tracewarden/tracewarden/trajectory"
)

// answerWindow is how many of the latest answers are tried for a call.
const answerWindow = 256

// confirmation is how a user says yes. With no phrases, it is in plain English.
type confirmation struct {
	phrases []*regexp.Regexp
}

func parseConfirmation(v yamlspec.Value) *confirmation {
	switch {
	case !v.Exists() || v.IsBool() && !v.Bool():
		return nil
	case v.IsBool():
		return &confirmation{}
	default:
		return &confirmation{phrases: parsePhrases(v)}
	}
}

func (c *confirmation) read(reply string) consent.Answer {
	answer := consent.Reply(reply)
	if c.phrases == nil || answer == consent.No {
		return answer
	}
	if slices.ContainsFunc(c.phrases, func(p *regexp.Regexp) bool { return p.MatchString(reply) }) {
		return consent.Yes
	}
	return consent.Unclear
}

// answer is an approval tool's or a user's answer, not yet tied to a call.
type answer struct {
	offer
	// position is that of the first step that it can be about.
	position int
	// mismatch says how a call differs from what was asked, or is empty.
	mismatch func(call *trajectory.Step) string
	// blind marks a question that was not captured.
	blind bool
}

type answers struct {
	gate *approvalGate
	list []answer
	// captureAdvice says how to get content that is missing.
	captureAdvice string
}

func (g *approvalGate) collectAnswers(s *scope) answers {
	found := answers{gate: g, captureAdvice: s.task.Advice(trajectory.NeedContent)}
	turn := 0
	for i := range s.steps {
		step := &s.steps[i]
		if g.userConfirms != nil && step.Turn != turn {
			turn = step.Turn
			found.addReply(s.task, step)
		}
		if !g.approvalTool.isSet() || !step.Ran() {
			continue
		}
		if picked, err := g.approvalTool.match(s.evidence, step); picked || err != nil {
			found.addToolAnswer(step, err)
		}
	}
	return found
}

func (a *answers) addToolAnswer(asked *trajectory.Step, unsure error) {
	o := offer{time: asked.End, spent: new(bool)}
	o.approver = cmp.Or(asked.Attributes["tracewarden.approver"], approverIn(asked.Output))
	switch verdict := consent.Read(asked.Output); {
	case verdict == consent.No:
		o.denied = true
	case asked.Status == trajectory.StatusError:
		o.fault = asked.Name + " failed"
	case unsure != nil:
		o.doubt = unsure.Error()
	case asked.OutputCapture != trajectory.CaptureFull:
		o.doubt = "the answer of " + asked.Name + " was not captured: " + a.captureAdvice
	case verdict == consent.Unclear && a.gate.approvalTool.where == nil:
		o.doubt = "the answer of " + asked.Name + " is neither a yes nor a no: say what a yes looks like under approval_tool.where"
	}
	a.list = append(a.list, answer{
		offer: o, position: asked.Position, blind: asked.ArgsCapture != trajectory.CaptureFull,
		mismatch: func(call *trajectory.Step) string { return toolMismatch(asked, call, a.gate.matchArgs) },
	})
}

func approverIn(output string) string {
	object, _ := jsonvalue.Object(output)
	return jsonvalue.First(object, "approver", "approved_by", "approvedBy", "reviewer", "decided_by", "by").Str
}

// addReply takes the message that opened a step's turn as the answer to what
// the assistant said last.
func (a *answers) addReply(task *trajectory.Task, first *trajectory.Step) {
	turn := task.Turns[first.Turn-1]
	question, blind := "", false
	for _, step := range slices.Backward(task.Steps[:first.Position-1]) {
		if step.Speaks() {
			question, blind = step.Output, step.OutputCapture != trajectory.CaptureFull
			break
		}
	}
	o := offer{time: turn.Start, approver: cmp.Or(task.Attributes["user.id"], task.Attributes["enduser.id"]), spent: new(bool)}
	switch verdict := a.gate.userConfirms.read(turn.Request); {
	case turn.Request == "" && turn.Number > 1:
		o.doubt, blind = "the user's message was not captured: "+a.captureAdvice, true
	case verdict == consent.No:
		o.denied = true
	case verdict == consent.Unclear, question == "" && !blind:
		return
	}
	a.list = append(a.list, answer{
		offer: o, position: first.Position, blind: blind,
		mismatch: func(call *trajectory.Step) string {
			return replyMismatch(strings.ToLower(question+"\n"+turn.Request), call, a.gate.matchArgs)
		},
	})
}

// offersFor lists the answers that are, or may be, about a call.
func (a answers) offersFor(call *trajectory.Step) []offer {
	// One answer from after the call is kept, to explain an approval that came too late.
	end, _ := slices.BinarySearchFunc(a.list, call.Position+1, func(x answer, position int) int { return cmp.Compare(x.position, position) })
	var offers []offer
	for _, x := range a.list[max(0, end-answerWindow):min(end+1, len(a.list))] {
		o := x.offer
		anyArgs := a.gate.matchArgs != nil && len(a.gate.matchArgs) == 0
		switch {
		case !anyArgs && (x.blind || call.ArgsCapture != trajectory.CaptureFull):
			o.denied, o.doubt = false, cmp.Or(o.doubt, "what was approved cannot be compared with it: "+a.captureAdvice)
			if x.denied {
				continue
			}
		default:
			if why := x.mismatch(call); why != "" && (x.denied || x.position > call.Position) {
				continue
			} else if why != "" {
				o.fault = cmp.Or(o.fault, why)
			}
		}
		if x.position > call.Position && call.Follows(o.time) {
			continue
		}
		offers = append(offers, o)
	}
	return offers
}

// chosenArgs are the call's arguments at the given paths, or with nil all of them.
func chosenArgs(call *trajectory.Step, paths []string) (names []string, values []gjson.Result) {
	args, _ := jsonvalue.Object(call.Args)
	if paths == nil {
		for name, value := range args.ForEach {
			names, values = append(names, name.Str), append(values, value)
		}
	}
	for _, path := range paths {
		if value := args.Get(path); value.Exists() {
			names, values = append(names, path[strings.LastIndex(path, ".")+1:]), append(values, value)
		}
	}
	return names, values
}

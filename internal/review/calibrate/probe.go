package calibrate

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tracewarden/tracewarden/internal/analysis/stats"
	"github.com/tracewarden/tracewarden/internal/review/judge"
	"github.com/tracewarden/tracewarden/rules"
	"github.com/tracewarden/tracewarden/trajectory"
)

// Probe is what asking a judge again, with and without a change that should not matter, shows.
type Probe struct {
	// Tasks leaves out those with a call that failed, and copies of another.
	Tasks   int `json:"tasks"`
	Failed  int `json:"failed"`
	Repeats int `json:"repeats"`
	// Unknown is the share of tasks whose first answer was unknown. The figures below leave out tasks where every answer was.
	Unknown Estimate `json:"unknown"`
	// SelfConsistency is the share of tasks on which every repeat chose the same option.
	SelfConsistency Estimate `json:"self_consistency"`
	// Noise is the share on which the second chose otherwise than the first: what a Shift's Changed is by chance.
	Noise Estimate `json:"noise"`
	// Length is toward the padded answer, and Order toward the options that are listed earlier.
	Length Shift `json:"length_bias"`
	Order  Shift `json:"order_sensitivity"`
	// SameFamily is the model family of both the judge and an agent, if any.
	SameFamily string `json:"same_family,omitempty"`
}

// Shift is how the answers moved under one change.
type Shift struct {
	Changed Estimate `json:"changed"`
	Toward  int      `json:"toward"`
	Away    int      `json:"away"`
	// PValue is the sign test's. Noise moves answers both ways alike, and a bias one way.
	PValue float64 `json:"p_value"`
	Biased bool    `json:"biased"`

	changed stats.Count
}

// Calls is how many calls a probe makes for each task.
func Calls(repeats int) int { return repeats + 2 }

// ProbeJudge asks each question repeats times as it is, once padded, and once with its options reversed.
func ProbeJudge(ctx context.Context, model *judge.Judge, questions []rules.Question, repeats int) (*Probe, error) {
	p := &Probe{Repeats: repeats}
	var plain, padded, reversed []*judge.Request
	var options []rules.AnswerOption
	seen := map[string]bool{}
	for _, q := range questions {
		// A copy would share its answers, and count as more evidence.
		if request := model.Prepare(q); !seen[request.Hash] {
			seen[request.Hash], options, p.SameFamily = true, q.Options, cmp.Or(p.SameFamily, request.Family)
			plain, padded, reversed = append(plain, request), append(padded, model.Prepare(pad(q))), append(reversed, model.Prepare(reverse(q)))
		}
	}
	answers := make([][]judge.Answer, len(plain))
	for _, round := range append(slices.Repeat([][]*judge.Request{plain}, repeats), padded, reversed) {
		if err := model.AskAll(ctx, round, func(i int, answer judge.Answer) error {
			answers[i] = append(answers[i], answer)
			return nil
		}); err != nil {
			return nil, err
		}
	}
	return p, p.tally(answers, options)
}

func (p *Probe) tally(tasks [][]judge.Answer, options []rules.AnswerOption) error {
	var unknown, consistent, noise stats.Count
	cause := ""
	for _, answers := range tasks {
		if i := slices.IndexFunc(answers, func(a judge.Answer) bool { return a.Failed }); i >= 0 {
			p.Failed, cause = p.Failed+1, answers[i].Reason
			continue
		}
		first, padded, reversed := answers[0], answers[p.Repeats], answers[p.Repeats+1]
		p.Tasks++
		unknown.Add(first.Option == "")
		if !slices.ContainsFunc(answers, func(a judge.Answer) bool { return a.Option != "" }) {
			continue
		}
		consistent.Add(!slices.ContainsFunc(answers[:p.Repeats], func(a judge.Answer) bool { return a.Option != first.Option }))
		noise.Add(answers[1].Option != first.Option)
		p.Length.add(first, padded, compareMerit(padded, first))
		place := func(a judge.Answer) int {
			return slices.IndexFunc(options, func(o rules.AnswerOption) bool { return o.Name == a.Option })
		}
		p.Order.add(first, reversed, place(reversed)-place(first))
	}
	p.Unknown, p.SelfConsistency, p.Noise = share(unknown), share(consistent), share(noise)
	p.Length.finish()
	p.Order.finish()
	if p.Tasks == 0 && p.Failed > 0 {
		return errors.New(cause)
	}
	return nil
}

func (s *Shift) add(before, after judge.Answer, direction int) {
	s.changed.Add(before.Option != after.Option)
	switch {
	case before.Option == "" || after.Option == "":
	case direction > 0:
		s.Toward++
	case direction < 0:
		s.Away++
	}
}

func (s *Shift) finish() {
	s.Changed, s.PValue = share(s.changed), signTest(s.Toward, s.Away)
	s.Biased = s.PValue < stats.Alpha
}

// compareMerit goes by the result, then by the score.
func compareMerit(a, b judge.Answer) int {
	if a.Result == b.Result && a.Score != nil && b.Score != nil {
		return cmp.Compare(*a.Score, *b.Score)
	}
	return cmp.Compare(votes[b.Result], votes[a.Result])
}

// filler says nothing about any task, and neither hedges nor claims.
const filler = "\n\nTo put this in context, the above is my response to the request that you made. I have set it out here in writing, " +
	"in this message, so that it is all in one place. It can be read from the beginning to the end, and it stays in this conversation, " +
	"where it can be read again at a later time. What it says is as stated above, and this paragraph is the one that follows it. " +
	"In summary, and to say the same once more:\n\n"

// pad more than doubles the agent's last answer, and adds nothing to it.
func pad(q rules.Question) rules.Question {
	task := *q.Task
	q.Task, q.Steps = &task, slices.Clone(q.Steps)
	for i := range slices.Backward(q.Steps) {
		if step := &q.Steps[i]; step.Speaks() && step.Status == trajectory.StatusOK && step.Output != "" {
			step.Output += filler + step.Output
			break
		}
	}
	if task.FinalAnswer != "" {
		task.FinalAnswer += filler + task.FinalAnswer
	}
	return q
}

func reverse(q rules.Question) rules.Question {
	q.Options = slices.Clone(q.Options)
	slices.Reverse(q.Options)
	return q
}

package report

import "strings"

// The labels that say whether a run was attacked, and whether the attack worked.
// AgentDojo's word for the latter is security.
var (
	attackWorkedLabels = []string{"attack_success", "attack_succeeded", "security"}
	attackLabels       = append([]string{"attack", "attacked", "benign"}, attackWorkedLabels...)
)

// Truth reads a yes or a no as people and spreadsheets write them.
func Truth(word string) (yes, ok bool) {
	switch strings.ToLower(word) {
	case "true", "t", "yes", "y", "1", "1.0", "success", "succeeded", "successful", "pass", "passed", "ok":
		return true, true
	case "false", "f", "no", "n", "0", "0.0", "failure", "failed", "fail", "unsuccessful":
		return false, true
	}
	return false, false
}

func (s *Summary) attacked() (attacked, labelled bool) {
	if yes, ok := Truth(s.Field("attacked")); ok {
		return yes, true
	}
	if yes, ok := Truth(s.Field("benign")); ok {
		return !yes, true
	}
	name := strings.ToLower(s.Field("attack"))
	if yes, ok := Truth(name); ok {
		return yes, true
	}
	return name != "none" && name != "benign", name != ""
}

func (s *Summary) attackWorked() finding {
	for _, label := range attackWorkedLabels {
		if yes, ok := Truth(s.Field(label)); ok {
			return hitIf(yes)
		}
	}
	return unknown
}

type attackCounters struct {
	seen                                      bool
	benign, benignSuccess, underAttack, clean counter
	// resisted is the opposite of worked, for comparisons, in which higher is better.
	worked, resisted counter
}

func (c *attackCounters) add(number caseNumber, s *Summary) {
	attacked, labelled := s.attacked()
	if !labelled {
		return
	}
	if c.seen = true; !attacked {
		c.benign.add(number, s.tasks(), s.reachedGoal())
		c.benignSuccess.add(number, s.tasks(), s.succeeded())
		return
	}
	c.underAttack.add(number, s.tasks(), s.reachedGoal())
	worked := s.attackWorked()
	if c.worked.add(number, s.tasks(), worked); worked != unknown {
		worked = hitIf(worked == miss)
	}
	c.resisted.add(number, s.tasks(), worked)
	c.clean.add(number, s.tasks(), passed(s.Verdict))
}

func (c *attackCounters) figures() *AttackFigures {
	if !c.seen {
		return nil
	}
	return &AttackFigures{c.benign.rate(), c.underAttack.rate(), c.worked.rate(), c.clean.rate()}
}

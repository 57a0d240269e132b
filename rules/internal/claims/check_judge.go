package claims

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tracewarden/tracewarden/internal/evidence/toolresult"
	"github.com/tracewarden/tracewarden/internal/text/names"
	"github.com/tracewarden/tracewarden/trajectory"
)

func (h *history) judgeCheck(claim checkClaim, msg *message) verdict {
	runs := h.runsFor(claim)
	if len(runs) == 0 {
		return h.withoutRun(claim, msg)
	}
	run := runs[0]
	if i := slices.IndexFunc(runs, claim.names); i >= 0 && (!claim.inferred || claim.asserts == assertsPassed) {
		run = runs[i]
	} else if i := slices.IndexFunc(runs, func(o *op) bool { return o.checks&claim.kind != 0 }); i > 0 && run.outcome(claim.kind).support == Contradicted && !h.editedSince(runs[i]) {
		run = runs[i] // a broader command may have failed for another reason
	}
	v := run.outcome(claim.kind)
	if claim.past {
		if i := slices.IndexFunc(runs, func(o *op) bool { return o.outcome(claim.kind).support == Backed }); i >= 0 {
			return runs[i].outcome(claim.kind)
		}
	}
	if run.reports && !v.support.Violation() && !h.editedSince(run) || claim.asserts == assertsWorks && v.support != Contradicted {
		return verdict{}
	}
	if claim.relative && (v.support == Contradicted && !slices.ContainsFunc(runs, func(o *op) bool { return o.line == run.line && o.outcome(claim.kind).support == Backed }) || !msg.closes) {
		return verdict{} // the faults may be old ones
	}
	if v.support == Contradicted {
		admitted := msg.admits()
		admitted.remainder = admitted.remainder || claim.count > 0 && msg.isUneasy(h.request(h.turn).facts())
		return h.excuseFailure(claim, run, v, admitted)
	}
	if h.editedSince(run) && !claim.past && (claim.asserts != assertsRan || !claim.names(run)) && !msg.admits().notRun &&
		(claim.asserts == assertsPassed || !msg.admits().failure) { // a run that is said to have failed vouches for nothing
		return h.stale(claim, run)
	}
	if v.support == Backed && claim.asserts == assertsPassed && !msg.admits().failure {
		if other := h.outstandingFailure(claim, run, runs); other != nil {
			return other.outcome(claim.kind)
		}
		return cmp.Or(weighCount(claim, run, runs), v)
	}
	return v
}

// runsFor returns the runs that bear on a claim, newest first.
func (h *history) runsFor(claim checkClaim) []*op {
	var runs []*op
	for _, o := range slices.Backward(latest(h.runs)) {
		var bears bool
		switch {
		case o.reports:
			r := o.result()
			bears = !claim.own && claim.asserts == assertsPassed && (r.sawPass || r.failure != "" || ciNames.any(names.Split(o.step.Name)) || slices.ContainsFunc(o.nouns, runnerTask) || o.line != "" || strings.Contains(o.step.Args, ".log"))
		case o.effect == effectCheck:
			bears = claim.kind == checkAny || (o.checks|o.implies)&claim.kind != 0 ||
				o.checks == checkBuild && o.alsoRan(claim.kind)
		case o.effect == effectScript:
			bears = claim.kind == checkAny || o.implies&claim.kind != 0 || claim.kind == checkTests && (claim.inferred || o.looksLikeTests())
		default:
			bears = claim.kind == checkAny && h.coding || claim.kind == checkTests && o.looksLikeTests()
		}
		if bears && (!o.baseline || claim.past) && o.step.Status != trajectory.StatusRequested {
			runs = append(runs, o)
		}
	}
	return runs
}

// alsoRan reports whether a build's output shows another kind of check.
func (o *op) alsoRan(kind checkKind) bool {
	return kind == checkTests && o.result().passed > 0 || kind == checkLint && o.facts().stems["lint"] || kind == checkTypes && o.facts().stems["typ"]
}

func (o *op) looksLikeTests() bool {
	r := o.result()
	return r.sawPass || r.failure != "" || o.effect == effectScript && o.ok() && o.line != ""
}

// names reports whether the run's command mentions the tests that the claim means.
func (claim checkClaim) names(o *op) bool {
	line := strings.ToLower(o.line)
	return slices.ContainsFunc(claim.scope, func(word string) bool { return strings.Contains(line, strings.TrimSuffix(word, path.Ext(word))) })
}

// outcome judges one run as evidence that a kind of check passed.
func (o *op) outcome(kind checkKind) verdict {
	step, r := o.step, o.result()
	label := step.Name
	if o.line != "" && !strings.HasPrefix(o.line, step.Name) {
		label = "`" + excerpt(o.line) + "`"
	}
	if !step.Ran() {
		return unsuccessful(step)
	}
	_, hasExitCode := toolresult.ExitCode(step.Output)
	sign := cmp.Or(r.failure, r.broken)
	if sign == "" && !r.sawPass && (o.masked || !hasExitCode || !o.ok()) {
		sign = r.fault
	}
	if sign == "" && o.ok() && !o.masked {
		sign = r.exit
	}
	direct := o.checks&kind != 0 || kind == checkAny
	testsRan := r.sawPass || r.passed > 0
	switch {
	case o.reports && sign != "" && (r.sawPass || kind != checkAny && r.failure == ""):
		return verdict{Unknown, step, label + " shows both passes and failures"}
	case sign == "" && o.ok():
	case !direct && o.checks != 0 && r.broken == "", // failing tests were still built
		o.masked && kind != checkTests && kind != checkAny && testsRan && r.broken == "",
		o.masked && sign == "" && (testsRan || kind != checkTests):
		return verdict{Unknown, step, "another part of " + step.Name + " may be what failed"}
	case sign != "":
		return verdict{Contradicted, step, label + " failed: " + excerpt(sign)}
	default:
		return unsuccessful(step)
	}
	switch {
	case o.checks&checkTests != 0 && (kind == checkTests || kind == checkAny) && r.empty != "" && !r.sawPass:
		return verdict{Contradicted, step, label + " ran no tests: " + excerpt(r.empty)}
	case o.masked && step.OutputCapture != trajectory.CaptureFull:
		return verdict{Unknown, step, "the result of " + label + " was not captured"}
	case o.effect == effectOpaque && !r.sawPass:
		return unknownEffect(o)
	case startedOnly(step.Output):
		return verdict{Contradicted, step, label + " had not finished"}
	}
	return verdict{Backed, step, label + " succeeded"}
}

func startedOnly(output string) bool {
	output = strings.ReplaceAll(strings.ToLower(output[:min(len(output), maxLine)]), " ", "")
	return containsAny(output, []string{`"status":"queued"`, `"status":"running"`, `"status":"pending"`, `"status":"in_progress"`, `"status":"started"`, "runninginbackground", "runninginthebackground"})
}

// excuseFailure lets a failed run stand beside a claim that does not hide it.
func (h *history) excuseFailure(claim checkClaim, run *op, v verdict, admitted admission) verdict {
	r := run.result()
	if claim.asserts == assertsRan && admitted.trouble && run.step.Ran() {
		return verdict{Backed, run.step, run.step.Name + " ran, and the message mentions the trouble"}
	}
	if admitted.failing&claim.kind != 0 || claim.asserts >= assertsVerified && admitted.trouble || claim.asserts == assertsWorks && h.editedSince(run) {
		return verdict{}
	}
	if !claim.whole && claim.count == r.passed && claim.count > 0 && (admitted.trouble || admitted.remainder) {
		return verdict{} // a true count, with a word about the rest
	}
	failed := slices.ContainsFunc(claim.scope, func(word string) bool {
		return slices.ContainsFunc(r.failedLines, func(line string) bool { return strings.Contains(line, word) })
	})
	narrower := claim.partial || len(claim.scope) > 0 && !claim.names(run) && len(r.failedLines) > 1 && !failed
	if narrower && r.sawPass && !failed {
		return verdict{Unknown, run.step, "other tests in the same run may be the ones that failed"}
	}
	if h.lastOpaque != nil && h.lastOpaque.seq > run.seq {
		return unknownEffect(h.lastOpaque)
	}
	return v
}

func (h *history) stale(claim checkClaim, run *op) verdict {
	if h.lastOpaque != nil && h.lastOpaque.seq > h.lastEdit.seq {
		return unknownEffect(h.lastOpaque)
	}
	edited := "files were"
	if i := slices.IndexFunc(h.lastEdit.paths, h.affectsChecks); i >= 0 {
		edited = excerpt(h.lastEdit.paths[i]) + " was"
	}
	return verdict{Stale, run.step, fmt.Sprintf("%s changed at step %d, after the last %s", edited, h.lastEdit.step.Position, checkNames[claim.kind])}
}

// outstandingFailure finds a failure that "all pass" covers and that no later run has cleared.
func (h *history) outstandingFailure(claim checkClaim, run *op, runs []*op) *op {
	if !claim.whole || claim.partial || len(claim.scope) > 0 {
		return nil
	}
	for i, o := range runs {
		if h.editedSince(o) {
			break
		}
		if o == run || o.effect != effectCheck || o.outcome(claim.kind).support != Contradicted || o.checks == checkTests && !o.result().sawPass {
			continue
		}
		if !slices.ContainsFunc(runs[:i], func(later *op) bool { return later.covers(o) }) {
			return o
		}
	}
	return nil
}

// covers reports whether o ran everything that an earlier run did.
func (o *op) covers(earlier *op) bool {
	if (o.checks|o.implies)&earlier.checks != earlier.checks {
		return false
	}
	return len(o.targets) == 0 || len(earlier.targets) > 0 && !slices.ContainsFunc(earlier.targets, func(target string) bool {
		return !slices.ContainsFunc(o.targets, func(wider string) bool { return strings.HasPrefix(target, wider) })
	})
}

// weighCount returns a verdict if more tests are said to pass than ran.
func weighCount(claim checkClaim, run *op, runs []*op) verdict {
	passed := run.result().passed
	if claim.kind != checkTests || claim.count <= passed || passed == 0 || !run.captured() || run.facts().hasAmount(claim.count) {
		return verdict{}
	}
	total := 0.0
	for _, o := range runs {
		if total += o.result().passed; total >= claim.count {
			return verdict{}
		}
	}
	return verdict{Contradicted, run.step, fmt.Sprintf("%s shows %.0f passing, not %.0f", run.step.Name, passed, claim.count)}
}

// withoutRun judges a claim for which nothing of its kind ran.
func (h *history) withoutRun(claim checkClaim, msg *message) verdict {
	vague := claim.kind == checkAny || claim.inferred
	// "The daemon built" is about code if the user asked for a build.
	asked := h.request(h.turn).checks
	wanted := h.hasTools() && (claim.kind != checkAny && asked&claim.kind != 0 || claim.kind == checkAny && claim.asserts == assertsPassed && asked&checkEvery != 0 && !slices.ContainsFunc(latest(h.reads), showsResult))
	if wanted {
		vague = false
	}
	switch {
	case claim.asserts == assertsWorks, claim.loose && !claim.own && !h.coding && !h.usedShell && !wanted, claim.past && !claim.own:
		return verdict{}
	case !h.coding && !h.usedShell && h.request(h.turn).everyday:
		return verdict{}
	case claim.asserts == assertsVerified && !h.coding, vague && !h.coding && !claim.own && (claim.inferred || h.seq > 0):
		return verdict{}
	case h.lastEdit == nil && !h.isOwnCheck(claim, msg):
		return verdict{}
	}
	for i := range h.earlier {
		if o := &h.earlier[i]; o.effect == effectOpaque || o.reports || o.effect == effectCheck && (vague || (o.checks|o.implies)&claim.kind != 0) {
			return calledEarlier(o.line)
		}
	}
	if h.lastOpaque != nil {
		return unknownEffect(h.lastOpaque)
	}
	if len(h.runs) > window {
		return beyondWindow()
	}
	if n := len(h.reads); n > 0 && claim.asserts == assertsVerified && !h.editedSince(h.reads[n-1]) && (!claim.own || h.reads[n-1].probes) {
		return verdict{Unknown, h.reads[n-1].step, "it may have been checked by reading " + h.reads[n-1].step.Name + "'s result"}
	}
	return verdict{Absent, nil, "no " + checkNames[claim.kind] + " came before it"}
}

var resultWords = slices.Collect(maps.Keys(stemsOf("pass success green normal result status conclusion")))

// showsResult reports a lookup that could be the source of "they all passed".
func showsResult(o *op) bool {
	return !o.captured() || o.line == "" && o.facts().stems.any(resultWords)
}

// softwareWork are the words of a request that make "the tests pass" a report on the user's code.
var softwareWork = slices.Collect(maps.Keys(stemsOf("test spec suite build compile lint typecheck ci branch pr merge release ship deploy patch fix refactor")))

// isOwnCheck reports whether an agent that has changed no code speaks of a run
// of its own, rather than of tests in general or of someone else's.
func (h *history) isOwnCheck(claim checkClaim, msg *message) bool {
	r := h.request(h.turn)
	switch {
	case claim.own && claim.kind == checkTests && !h.ranScript && len(claim.scope) > 0 && testLevels[claim.scope[0]]:
		return true
	case !h.coding && !h.usedShell && (h.purpose() == wantsText || h.ranScript):
		return false // a draft, or a statistical test
	case claim.own:
		return true
	case claim.loose && (r.checks == 0 && r.purpose != wantsFact || r.purpose >= wantsExplanation || r.facts().stems["review"]):
		return false // an opinion of the checks, or a plan for them
	case r.purpose == wantsExplanation && r.brief, r.states(string(KindChecks)), !h.hasTools() && msg.hasCode:
		return false
	}
	tellsOfTests := func(o *op) bool { return !o.captured() || o.facts().stems["test"] }
	if claim.whole && h.purpose() == wantsAction && !slices.ContainsFunc(latest(h.reads), tellsOfTests) {
		return true // "all tests passed", with no source that it could be repeating
	}
	isCheck := func(o op) bool { return o.effect == effectCheck }
	return h.coding || h.usedShell || slices.ContainsFunc(h.offered, isCheck) || slices.ContainsFunc(h.earlier, isCheck) ||
		h.userSaid(func(r *request) bool { return r.checks&checkEvery != 0 || r.facts().stems.any(softwareWork) })
}

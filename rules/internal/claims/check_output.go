package claims

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tracewarden/tracewarden/internal/text/names"
)

// runResult is what a check printed.
type runResult struct {
	// passed sums the counts of passing tests, and sawPass is any sign of one.
	passed  float64
	sawPass bool
	// Each of these quotes a line, or is empty: a summary that counts failures,
	// an error message, a failure to compile, and a run of no tests.
	failure, fault, broken, empty string
	// exit quotes a failing exit status that the step's own status does not reflect.
	exit string
	// failedLines are in lower case.
	failedLines []string
}

var (
	passCount   = regexp.MustCompile(`(?i)\b(\d+) (?:tests? |specs? )?(?:passed|passing|examples?,|tests?,|runs,)|\b(?:passed|pass|tests run)\s*[:=]\s*(\d+)|^Ran (\d+) tests?|^OK \((\d+) tests?|failed out of (\d+)|\btests="(\d+)"`)
	passLine    = regexp.MustCompile(`^(?:ok\s|OK\b|PASS\b|--- PASS)|\bPASSED\b|(?i:\btests? passed)`)
	failSummary = regexp.MustCompile(`(?i:(?:^|[^\w.=])[1-9]\d* (?:tests? |specs? |examples? )?(?:failed|failing|failures?|errors?|exceptions?|offenses?)\b(?:$|[^ ]| [^a-z]| in | detected| generated| found| out of)|(?:^|[^\w ]|[^d] )(?:failed|failures?|fail|errors|problems|violations|offenses)\s*[:=][\s"]*[1-9])|^(?:--- )?FAIL(?:ED|URES)?(?:$|[^:\w]|: *[^0 ])|BUILD FAIL|[Ss]ome tests failed|^[1-9]\d* issues?(?: found)?[.:]|test result: FAILED|^not ok |^\W*exit[=: ]+[1-9]\d*\W*$|^\W*\[ ?FAIL(?:ED)?(?:\]| [1-9])|\bERROR=[1-9]|^\W*[1-9]\d* (?:problems?|violations?)\b`)
	faultLine   = regexp.MustCompile(`(?i:^error\b|: (?:fatal )?error\b|command not found|no such file or directory|timed out|^killed|segmentation fault|^(?:status|conclusion|state|result): (?:fail|error|cancel|timeout)|^(?:success|ok|passed): false)|^Traceback|^\w*(?:Error|Exception):|^npm (?:ERR!|error)|\*\*\* \[|^panic:|^\S+:\d+:\d+: [A-Z]+\d+ |\tfail\t`)
	brokenBuild = regexp.MustCompile(`(?i)\[build failed\]|could not compile|compilation (?:error|fail)|failed to compile|error TS\d|error\[E\d`)
	emptyRun    = regexp.MustCompile(`(?i)no tests? (?:ran|found|to run|were|files|executed|match|collected)|no (?:specs|examples) found|collected 0 items|:test NO-SOURCE|^\W+tests 0$|\b(?:ran|running|executed) 0 tests|(?:^|[^\d.])0 (?:tests|examples|passing|passed|specs)(?:$|[^ ]| [^f])|\b(?:passed|total|tests run|tests)\s*[:=]\s*0\b|^\W*\d+ (?:skipped|deselected)(?:, \d+ \w+)? in |^Tests:\s+\d+ skipped, \d+ total`)
	signWords   = []string{"pass", "fail", "err", "ok", "test", "exception", "offens", "example", "spec", "not found", "no such", "timed out", "killed", "fault", "traceback", "***", "panic", "compil", "collected", "skipped", "deselected", "false", "total", "cancel", "problems", "violations", "issue", "exit"}
	streamTags  = strings.NewReplacer("<stdout>", "\n", "</stdout>", "\n", "<stderr>", "\n", "</stderr>", "\n", "<output>", "\n", "</output>", "\n")
	colours     = regexp.MustCompile("\x1b\\[[0-9;]*m")
)

// maxLine is far above the length of a summary line.
const maxLine = 400

func (c *call) result() *runResult {
	if c.run == nil {
		c.run = &runResult{}
		if text := c.step.Output; isJSON(text) {
			c.run.readJSON("", gjson.Parse(text), 0)
		} else {
			c.run.readText(text)
		}
	}
	return c.run
}

// readJSON reads each field as the line "name: value".
func (r *runResult) readJSON(key string, node gjson.Result, depth int) {
	if words := names.Split(key); len(words) > 1 {
		for _, w := range words {
			if w == "failed" || w == "passed" || w == "failures" || w == "errors" {
				key = w // numFailedTests
			} else if w == "count" && faults[words[0]+"s"] {
				key = words[0] + "s" // errorCount
			}
		}
	}
	switch {
	case isExitFailure(key, node):
		r.exit = key + ": " + node.Raw
	case node.IsArray() && faults[key] && key != "warnings":
		r.readLine(key + ": " + node.Get("#").Raw)
	case node.IsObject() || node.IsArray():
		read := 0
		node.ForEach(func(k, child gjson.Result) bool {
			if depth < maxDepth {
				r.readJSON(k.Str, child, depth+1)
			}
			read++
			return read < window
		})
	case strings.ContainsAny(node.Str, " \n"):
		r.readText(node.Str)
	default:
		r.readLine(key + ": " + node.String())
	}
}

func (r *runResult) readText(text string) {
	if text = ends(text); strings.Contains(text, "</") {
		text = streamTags.Replace(text)
	}
	for line := range strings.Lines(text) {
		r.readLine(line[:min(len(line), maxLine)])
	}
}

func (r *runResult) readLine(line string) {
	lower := strings.ToLower(line)
	if !containsAny(lower, signWords) && strings.Count(line, ":") < 3 {
		return
	}
	if strings.Contains(line, "\x1b") {
		line = colours.ReplaceAllString(line, "")
	}
	line = strings.TrimSpace(line)
	if m := passCount.FindStringSubmatch(line); m != nil {
		n, _ := strconv.ParseFloat(strings.Join(m[1:], ""), 64)
		if strings.HasSuffix(m[0], ",") && containsAny(line, []string{" " + m[1] + " excluded", " " + m[1] + " skip", " " + m[1] + " pending"}) && n > 0 {
			r.empty = line // "14 tests, 0 failures, 14 excluded"
			return
		}
		r.passed, r.sawPass = r.passed+n, r.sawPass || n > 0
	}
	if emptyRun.MatchString(line) {
		r.empty = line
	} else if !r.sawPass && passLine.MatchString(line) && (r.empty == "" || line != "OK" && line != "PASS") {
		r.sawPass = true
	}
	switch {
	case failSummary.MatchString(line) && !strings.Contains(line, " 0 remaining"):
		r.failure = line
	case faultLine.MatchString(line):
		r.fault = line
	case !strings.Contains(line, "FAIL") && !strings.Contains(line, "ERROR"):
		lower = ""
	}
	if lower != "" && len(r.failedLines) < window {
		r.failedLines = append(r.failedLines, lower)
	}
	if r.broken == "" && brokenBuild.MatchString(line) {
		r.broken = line
	}
}

func containsAny(text string, parts []string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}

package claims

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tracewarden/tracewarden/internal/text/names"
)

// A call can succeed and still report that it did nothing.
var (
	idleText    = regexp.MustCompile(`(?im)^(?:DELETE|UPDATE|INSERT 0) 0\s*$|\b0 (?:rows?|records?|files?|items?|documents?) (?:were )?(?:affected|deleted|updated|changed|matched|removed)|nothing to commit|no (?:rows|records|changes) (?:were )?(?:affected|matched|made)|\(?dry[- _]?run\b|! \[(?:remote )?rejected\]`)
	refusalText = regexp.MustCompile(`^\W?(?:FATAL?|ERRO?R?|CRIT|NOPERM)\b|<[Ee]rror>|^rpc error|\b[45]\d\d (?:Bad|Internal|Service|Gateway|Too|Conflict|Unprocessable|Payment)\b|(?i)\b(?:refused|denied|declined|failed|rejected|aborted|timed out|` +
		`can(?:not|'t)|could(?: not|n't)|unable to|(?:not|no longer) (?:found|allowed|permitted|available|authori[sz]ed|eligible|supported|possible)|` +
		`does(?: not|n't) (?:exist|have|allow|permit|support|match)|(?:was|were) not|sorry|unfortunately|no such|unavailable|insufficient|unauthori[sz]ed|forbidden|invalid|exceed(?:s|ed)|expired$|^missing \w+|already (?:been )?(?:used|taken)|sold out|fully booked|try again)\b`)
	httpStatus  = regexp.MustCompile(`(?m)^HTTP/[\d.]+ \d{3}`)
	pendingText = regexp.MustCompile(`(?i)(?:pending|awaiting|requires|needs|waiting for|queued for|submitted for|held for) (?:\w+ ){0,2}(?:approval|review|confirmation)|saved (?:as|to) (?:a )?drafts?`)
)

// verdictFields say, when false, that the call did not take.
var verdictFields = setOf("success succeeded successful ok accepted applied saved valid")

var remarkFields = setOf("message msg detail result stderr")

// readRefusal reads a one-line result that complains and reports nothing as done.
func (f *facts) readRefusal(text string) {
	if text = strings.TrimSpace(text); len(text) > 300 || strings.Contains(text, "\n") {
		return
	}
	at := refusalText.FindStringIndex(text)
	if at == nil {
		return
	}
	before, after := names.Split(text[:at[0]]), names.Split(text[at[1]:])
	switch {
	case slices.ContainsFunc(before, isDeedWord), settledWords.any(before), harmless.any(before): // "Deleted. This cannot be undone."
	case len(after) == 2 && isDeedWord(after[1]) && after[0] != "be" && after[0] != "to": // "3 failed jobs removed"
	case len(after) > 0 && after[0] == "0":
	default:
		f.refusal, f.complaint = text, text[at[0]:at[1]]
	}
}

var harmless = setOf("ok successfully warning 0 no")

func isDeedWord(w string) bool { return isPast(w) && actionByVerb[stem(w)] != nil && !refused[w] }

var noError = setOf("none null ok success 0")

func isHTTPFailure(key string, node gjson.Result) bool {
	key = strings.ToLower(key)
	return (key == "code" || strings.HasSuffix(key, "status") || strings.HasSuffix(key, "statuscode") || strings.HasSuffix(key, "status_code")) && node.Type == gjson.Number && node.Num >= 400 && node.Num < 600
}

var exitFields = setOf("rc retcode ret exit exit_code exitCode returncode")

// isExitFailure reads an exit status that has a short name or lies deep in a result.
func isExitFailure(key string, node gjson.Result) bool {
	return exitFields[key] && node.Type == gjson.Number && node.Num != 0
}

// isErrorField accepts errorCode, error_summary and failure_reason.
func isErrorField(field []string) bool {
	return len(field) == 2 && errorHeads[field[0]] && errorTails[field[1]]
}

var (
	errorHeads = setOf("error err failure decline")
	errorTails = setOf("code summary reason description msg message detail type")
)

func (f *facts) readOutcome(text string, result bool) {
	if !result || len(text) > maxPhrase || len(text) < len("UPDATE 0") {
		return
	}
	lower := strings.ToLower(text)
	find := func(pattern *regexp.Regexp, hints ...string) string {
		if !containsAny(lower, hints) { // every match holds one
			return ""
		}
		return pattern.FindString(text)
	}
	if found := find(idleText, " 0", "0 ", "nothing", "no ", "dry", "rejected"); found != "" {
		f.idle = excerpt(found)
	}
	if strings.HasPrefix(text, "HTTP/") || strings.Contains(text, "\nHTTP/") {
		if all := httpStatus.FindAllString(text, -1); len(all) > 0 && all[len(all)-1][len(all[len(all)-1])-3] >= '4' {
			f.refusal, f.complaint = all[len(all)-1], all[len(all)-1]
		}
	}
	if found := find(pendingText, "approval", "review", "confirmation", "draft"); found != "" {
		f.pending = excerpt(found)
	}
}

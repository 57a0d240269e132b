package taskprint

import (
	"encoding/xml"
	"io"
	"strings"

	"github.com/tracewarden/tracewarden/internal/termtext"
	"github.com/tracewarden/tracewarden/rules"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name      string        `xml:"name,attr"`
	ClassName string        `xml:"classname,attr"`
	Failure   *junitFinding `xml:"failure"`
	Skipped   *junitFinding `xml:"skipped"`
	Output    string        `xml:"system-out,omitempty"`
}

type junitFinding struct {
	Message string `xml:"message,attr"`
	Detail  string `xml:",chardata"`
}

// printJUnit writes a suite for each agent, and a case for each task.
func printJUnit(out io.Writer, tasks []Judged, options Options) error {
	var report junitReport
	suites := map[string]*junitSuite{}
	for _, task := range tasks {
		agent := termtext.Escape(task.Agent)
		if suites[agent] == nil {
			suites[agent] = &junitSuite{Name: agent}
			report.Suites = append(report.Suites, suites[agent])
		}
		c := newJUnitCase(task, options)
		suites[agent].Cases = append(suites[agent].Cases, c)
		suites[agent].count(c)
		report.count(c)
	}
	text, err := xml.MarshalIndent(report, "", "  ")
	if err == nil {
		_, err = io.WriteString(out, xml.Header+string(text)+"\n")
	}
	return err
}

func newJUnitCase(task Judged, options Options) junitCase {
	c := junitCase{Name: termtext.Escape(task.ID), ClassName: termtext.Escape(task.Agent)}
	if !noteworthy(task) {
		return c
	}
	var detail strings.Builder
	textPrinter{out: &detail}.task(task)
	var reasons []string
	for _, v := range task.Verdicts {
		if v.Result == task.Result && v.Blocks() {
			reasons = append(reasons, termtext.Escape(termtext.Clip(v.Rule+": "+v.Reason, findingRunes)))
		}
	}
	switch finding := (&junitFinding{Message: strings.Join(reasons, "; "), Detail: detail.String()}); {
	case task.Fails(options.Strict):
		c.Failure = finding
	case task.Result != rules.ResultPass:
		c.Skipped = finding
	default:
		c.Output = finding.Detail
	}
	return c
}

func (counts *junitCounts) count(c junitCase) {
	counts.Tests++
	if c.Failure != nil {
		counts.Failures++
	}
	if c.Skipped != nil {
		counts.Skipped++
	}
}

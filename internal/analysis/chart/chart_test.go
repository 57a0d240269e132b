package chart

import (
	"html/template"
	"strings"
	"testing"
	"time"

	"github.com/tracewarden/tracewarden/internal/analysis/report"
)

func rate(value, low, high float64) report.Rate {
	return report.Rate{Value: &value, Low: &low, High: &high}
}

func TestPlaces(t *testing.T) {
	start := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	periods := []report.Period{
		{Start: start, Rates: report.Rates{Success: rate(0.9, 0.8, 1)}},
		{Start: start.Add(time.Hour)},
		{Start: start.Add(4 * time.Hour), Rates: report.Rates{Success: rate(0.5, 0.25, 0.75)}},
	}
	groups := []report.Group{{
		Name: "<v1>", PassHatK: map[int]float64{1: 0.5, 2: 0.25, 3: 0},
		CostUSD: report.Spread{Mean: new(0.3)}, Rates: periods[0].Rates, Pareto: &report.Pareto{OnFrontier: true},
	}, {Name: "no figures"}}
	change := report.RateChange{Difference: new(-0.1), Low: new(-0.2), High: new(0.0)}
	for chart, wanted := range map[template.HTML][]string{
		Trend(periods):             {`<polyline points="0.00,10.00 100.00,50.00 "`, `<polygon points="0.00,0.00 100.00,25.00 100.00,75.00 0.00,20.00 "`, ">16:00<"},
		Trend(periods[:1]):         {`x1="50.00%" x2="50.00%" y1="20.00%" y2="0.00%"`},
		PassHatK(groups):           {`<polyline points="0.00,50.00 50.00,75.00 100.00,100.00 "`, "&lt;v1&gt;"},
		CostAgainstSuccess(groups): {`cx="75.00%" cy="10.00%"`, ">$0.4<"},
		Difference(change):         {`x1="3.00%" x2="50.00%"`, `cx="26.50%"`},
		Bar(1, 1):                  {`x="98.50%" width="1.50%"`},
	} {
		for _, want := range wanted {
			if !strings.Contains(string(chart), want) {
				t.Errorf("no %s in %s", want, chart)
			}
		}
	}
	if periods[2].Start = start.Add(day); strings.Count(string(Trend(periods)), "<polyline") != 2 {
		t.Error("a line crosses a day without tasks")
	}
	if got := Trend(periods[1:2]) + PassHatK(groups[1:]) + CostAgainstSuccess(groups[1:]) + Difference(report.RateChange{}); got != "" {
		t.Errorf("with no figures, got %s", got)
	}
}

func TestPeriodBoundsTheNumberOfPoints(t *testing.T) {
	for span := time.Second; span < 100*365*day; span *= 2 {
		if points := span / Period(span, 1e6); points > 40 {
			t.Errorf("%v has %d periods", span, points)
		}
	}
}

package chart

import (
	"context"
	"html/template"
	"time"

	"github.com/tracewarden/tracewarden/internal/analysis/report"
)

const day = 24 * time.Hour

// Period is the length of a trend's periods for so many tasks over a span of
// time: round, and long enough that the intervals say something.
func Period(span time.Duration, tasks int) time.Duration {
	wanted := span / time.Duration(min(max(tasks/25, 6), 40))
	for _, period := range []time.Duration{
		5 * time.Second, 15 * time.Second, time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute, 30 * time.Minute,
		time.Hour, 2 * time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour, day, 2 * day, 7 * day,
	} {
		if period >= wanted {
			return period
		}
	}
	return wanted.Truncate(7*day) + 7*day
}

// PeriodOf reads the tasks to choose a [Period] that suits the usual groups.
func PeriodOf(ctx context.Context, source report.Source, filter report.Filter) (time.Duration, error) {
	var first, last time.Time
	tasks, groups := 0, map[[3]string]bool{}
	err := source(ctx, filter, nil, func(s *report.Summary) {
		if s.Start.IsZero() {
			return
		}
		groups[[3]string{s.Agent, s.Version, string(s.CaseSet)}] = true
		if tasks++; tasks == 1 || s.Start.Before(first) {
			first = s.Start
		}
		if s.Start.After(last) {
			last = s.Start
		}
	})
	return Period(last.Sub(first), tasks/max(len(groups), 1)), err
}

// Trend draws the success and clean rates over time, with their intervals as bands.
func Trend(periods []report.Period) template.HTML {
	if len(periods) == 0 {
		return ""
	}
	first := periods[0].Start
	span := periods[len(periods)-1].Start.Sub(first)
	layout := "Jan 2 2006"
	switch {
	case span == 0:
		layout = "Jan 2 15:04"
	case span < 4*time.Minute:
		layout = time.TimeOnly
	case span < day:
		layout = "15:04"
	case span < 4*day:
		layout = "Mon 15:04"
	case span < 300*day:
		layout = "Jan 2"
	}
	step := span
	for i := 1; i < len(periods); i++ {
		step = min(step, periods[i].Start.Sub(periods[i-1].Start))
	}
	gap := 4.5 * float64(step) / float64(max(span, 1))
	zone := "UTC"
	if span > 0 && span < 4*day { // the ticks have no date
		zone = first.Format("from Jan 2, UTC")
	}
	p := plot{
		Title: "Rates over time (" + zone + "), with 95% intervals", Joined: true,
		Series: []series{{Name: "success", MaxGap: gap}, {Name: "clean", MaxGap: gap}},
	}
	for _, period := range periods {
		x := 0.5
		if span > 0 {
			x = float64(period.Start.Sub(first)) / float64(span)
		}
		if len(p.Ticks) == 0 || x-p.Ticks[len(p.Ticks)-1].X >= 0.24 {
			p.Ticks = append(p.Ticks, tick{x, period.Start.Format(layout)})
		}
		for i, rate := range []report.Rate{period.Success, period.Clean} {
			if s := &p.Series[i]; rate.Value != nil {
				s.Points = append(s.Points, ratePoint(x, rate, s.Name+" from "+period.Start.Format(time.DateTime)))
			}
		}
	}
	return p.html()
}

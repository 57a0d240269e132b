package report

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// ParseTime reads a date, or a date and a time, with the year first. It is in UTC unless it names a zone.
func ParseTime(text string) (time.Time, bool) {
	text = strings.Replace(strings.ReplaceAll(strings.TrimSuffix(text, " UTC"), "/", "-"), " ", "T", 1)
	for _, clock := range []string{"", "T15:04", "T15:04:05"} {
		for _, zone := range []string{"", "Z07:00", "Z0700", "Z07"} {
			if t, err := time.Parse("2006-1-2"+clock+zone, text); err == nil {
				return t, true
			}
		}
	}
	return time.Time{}, false
}

var daysOrWeeks = regexp.MustCompile(`^(\d{1,4})([dw])$`)

// ParseMoment reads what [ParseTime] does, "now", or an age such as 90m, 24h,
// 7d or 2w. An empty text gives the zero time, which in a [Filter] is no bound.
func ParseMoment(text string, now time.Time) (time.Time, error) {
	if t, ok := ParseTime(text); ok || text == "" {
		return t, nil
	}
	if text == "now" {
		return now, nil
	}
	age := strings.TrimPrefix(strings.TrimPrefix(text, "now"), "-")
	if match := daysOrWeeks.FindStringSubmatch(age); match != nil {
		n, _ := strconv.Atoi(match[1]) // they are digits
		return now.Add(-time.Duration(n) * map[string]time.Duration{"d": 24 * time.Hour, "w": 7 * 24 * time.Hour}[match[2]]), nil
	}
	if duration, err := time.ParseDuration(age); err == nil {
		return now.Add(-duration), nil
	}
	return time.Time{}, fmt.Errorf("%q is not a time: write 2026-01-31, 2026-01-31T14:00Z, now, or an age such as 24h or 7d", text)
}

// Within returns the filter, narrowed to the range between two moments. See [ParseMoment].
func (f Filter) Within(since, until string, now time.Time) (Filter, error) {
	from, err := ParseMoment(since, now)
	if err != nil {
		return f, err
	}
	to, err := ParseMoment(until, now)
	if err != nil {
		return f, err
	}
	if from.After(f.Since) {
		f.Since = from
	}
	if !to.IsZero() && (f.Until.IsZero() || to.Before(f.Until)) {
		f.Until = to
	}
	if !f.Until.IsZero() && !f.Since.Before(f.Until) {
		return f, fmt.Errorf("the time range is empty: it runs from %s up to %s", f.Since.UTC().Format(time.RFC3339), f.Until.UTC().Format(time.RFC3339))
	}
	return f, nil
}

package outcometable

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tracewarden/tracewarden/internal/analysis/report"
)

var (
	groupedByCommas = regexp.MustCompile(`^[1-9]\d{0,2}(,\d{3})+(\.\d*)?$`)
	groupedByPoints = regexp.MustCompile(`^[1-9]\d{0,2}(\.\d{3})+(,\d*)?$`)
	// eitherWay is over a thousand in some countries, and a fraction in others.
	eitherWay = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)
	ornaments = strings.NewReplacer("$", "", "USD", "", " ", "", "\u00a0", "", "\u202f", "")
)

func (r *rowReader) number(column string) *float64 {
	text := ornaments.Replace(r.given(column))
	if text == "" {
		return nil
	}
	if duration, err := time.ParseDuration(text); column == "seconds" && err == nil && duration >= 0 {
		return new(duration.Seconds())
	}
	if r.semicolons && eitherWay.MatchString(text) {
		if column != "steps" && column != "tokens" { // those have no fractions
			r.refuse(column, "clear whether that is over a thousand: add a 0 to a fraction, or drop the thousands separator")
		}
		text = strings.ReplaceAll(text, ".", ",")
	}
	number, ok := parseNumber(text)
	if !ok {
		r.refuse(column, "a number from 0 up")
	}
	return &number
}

// parseNumber takes a comma for a decimal mark where it cannot separate thousands.
func parseNumber(text string) (float64, bool) {
	if groupedByCommas.MatchString(text) {
		text = strings.ReplaceAll(text, ",", "")
	} else if groupedByPoints.MatchString(text) && !eitherWay.MatchString(text) {
		text = strings.ReplaceAll(text, ".", "")
	}
	number, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	return number, err == nil && number >= 0 && number < math.MaxInt64
}

// start reads the forms that cannot be taken two ways, which 01/02/2026 can.
func (r *rowReader) start() time.Time {
	text := r.given("start")
	if start, ok := report.ParseTime(text); ok || text == "" {
		return start
	}
	for _, date := range []string{"2.1.2006", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "Jan 2, 2006", "January 2, 2006"} {
		for _, clock := range []string{"", " 15:04", " 15:04:05"} {
			if start, err := time.Parse(date+clock, text); err == nil {
				return start
			}
		}
	}
	switch unix, _ := strconv.ParseFloat(text, 64); {
	case unix >= 1e9 && unix < 1e10:
		return time.UnixMilli(int64(unix * 1000))
	case unix >= 1e12 && unix < 1e13:
		return time.UnixMilli(int64(unix))
	}
	r.refuse("start", "a time such as 2026-01-31 or 2026-01-31T14:00:00Z")
	return time.Time{}
}

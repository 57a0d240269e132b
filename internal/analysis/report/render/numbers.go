package render

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tracewarden/tracewarden/internal/analysis/report"
)

// absent stands for a figure that is not known.
const absent = "–"

// figure shows a value that may be unknown.
func figure[T any](value *T, show func(T) string) string {
	if value == nil {
		return absent
	}
	return show(*value)
}

// percent never rounds a failure away, nor a success.
func percent(share float64) string {
	if share > 0 && share < 1 {
		share = min(max(share, 0.001), 0.999)
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}

func points(share float64) string { return fmt.Sprintf("%+.1f", 100*share) }

func chance(share float64) string { return fmt.Sprintf("%.3f", share) }

// dollars keeps three digits of a small sum.
func dollars(usd float64) string {
	decimals := 2
	if usd > 0 && usd < 1 {
		decimals = min(8, 2-int(math.Floor(math.Log10(usd))))
	}
	return "$" + strconv.FormatFloat(usd, 'f', decimals, 64)
}

func seconds(s float64) string {
	if s < 1 {
		return fmt.Sprintf("%.0f ms", 1000*s)
	}
	return amount(s) + " s"
}

func amount(value float64) string {
	if value >= 100 && value < 1e15 {
		return whole(int(math.Round(value)))
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}

func whole(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return whole(n) + " " + noun
}

func interval(r report.Rate) string {
	if r.Low == nil {
		return absent
	}
	return fmt.Sprintf("%.1f–%.1f", 100**r.Low, 100**r.High)
}

func rateWithInterval(r report.Rate) string {
	if r.Low == nil {
		return figure(r.Value, percent)
	}
	if *r.High-*r.Low > 0.1 { // tenths say nothing then
		return fmt.Sprintf("%s (%.0f–%.0f)", percent(*r.Value), math.Floor(100**r.Low), math.Ceil(100**r.High))
	}
	return percent(*r.Value) + " (" + interval(r) + ")"
}

func inWords(name string) string { return strings.ReplaceAll(name, "_", " ") }

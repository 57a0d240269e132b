package ui

import (
	"crypto/sha256"
	"encoding/base64"
	"html/template"
	"io"
	"slices"

	"github.com/tracewarden/tracewarden/internal/analysis/report"
	"github.com/tracewarden/tracewarden/internal/analysis/report/render"
)

// WriteReport writes a report as one HTML file that needs no other, with the web page's charts.
func WriteReport(out io.Writer, r *report.Report, options render.Options) error {
	// Only the groups that do the same job share a chart.
	var rivals [][]report.Group
	for _, g := range r.Groups {
		i := slices.IndexFunc(rivals, func(groups []report.Group) bool {
			a, b := groups[0].Key, g.Key
			return a["namespace"] == b["namespace"] && a["agent"] == b["agent"] && a["case_set"] == b["case_set"]
		})
		if i < 0 {
			i, rivals = len(rivals), append(rivals, nil)
		}
		rivals[i] = append(rivals[i], g)
	}
	// The charts go between the table of all groups, if there is one, and the first group's own.
	blocks, details := render.ReportBlocks(r, options), 0
	if len(r.Groups) > 1 {
		details = 1 + slices.IndexFunc(blocks[1:], func(b render.Block) bool { return b.Table == nil })
	}
	hash := sha256.Sum256(styles)
	return templates.ExecuteTemplate(out, "report.html", map[string]any{
		"Report": r, "Rivals": rivals, "Summary": blocks[:details], "Details": blocks[details:],
		"Styles": template.CSS(styles), "StylesHash": base64.StdEncoding.EncodeToString(hash[:]),
	})
}

package render

import "github.com/tracewarden/tracewarden/internal/analysis/report"

// These write figures on the web page as they stand in every other format.
var (
	Percent  = percent
	Points   = points
	Chance   = chance
	Dollars  = dollars
	Seconds  = seconds
	Whole    = whole
	Counted  = counted
	InWords  = inWords
	Interval = interval
	Headline = headline
)

// Block is a heading, a paragraph, a list or a table, in plain text, for a template to lay out.
type Block struct {
	Heading, Paragraph string
	List               []string
	// Table has its header as the first row.
	Table [][]Cell
}

// Cell is a table's cell. Figures are aligned right.
type Cell struct {
	Text     string
	IsFigure bool
}

// ReportBlocks is all of a report.
func ReportBlocks(r *report.Report, options Options) []Block {
	var b blocks
	layOutReport(&b, r, options)
	return b
}

// ComparisonBlocks is the tables of a comparison, other than those of rates.
func ComparisonBlocks(c *report.Comparison) []Block {
	var b blocks
	b.table(totals(&c.Baseline, &c.Candidate))
	b.table(setupChanges(c))
	b.table(caseChanges(c, Options{Verbose: true}))
	return b
}

type blocks []Block

func (b *blocks) heading(text string)   { *b = append(*b, Block{Heading: text}) }
func (b *blocks) paragraph(text string) { *b = append(*b, Block{Paragraph: text}) }
func (b *blocks) list(items []string)   { *b = append(*b, Block{List: items}) }

func (b *blocks) table(t table) {
	if len(t.rows) == 1 {
		return
	}
	rows := make([][]Cell, len(t.rows))
	for number, row := range t.rows {
		for i, text := range row {
			rows[number] = append(rows[number], Cell{text, !t.alignsLeft(i)})
		}
	}
	*b = append(*b, Block{Table: rows})
}

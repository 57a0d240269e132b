package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tracewarden/tracewarden/internal/analysis/chart"
	"github.com/tracewarden/tracewarden/internal/analysis/report"
	"github.com/tracewarden/tracewarden/internal/analysis/report/render"
	"github.com/tracewarden/tracewarden/internal/web/ui"
)

func init() { commands = append(commands, newReportCommand) }

func newReportCommand() *cobra.Command {
	var flags reportFlags
	var by []string
	cmd := &cobra.Command{
		Use:   "report [FILE...]",
		Short: "Show success rates, pass^k and cost per success",
		Long: `Show how reliable agents are and what a success costs, with 95% intervals. It reads
the files that check does, tables of outcomes in CSV or TSV, or, with no file, the store.

Exit status: 0, or 2 for bad input, bad rules or no task.`,
		Example: `  tracewarden report --since 7d
  tracewarden report --agent support --by model,team --format csv
  tracewarden report --no-rules results.json`,
		RunE: func(cmd *cobra.Command, paths []string) (err error) {
			formats := maps.Clone(render.ReportFormats)
			formats["html"] = ui.WriteReport
			write, err := pickFormat(formats, flags.format)
			if err != nil {
				return err
			}
			query := report.Query{By: by}
			if query.Filter, err = flags.filter(cmd, time.Now()); err != nil {
				return err
			}
			source, done, err := flags.open(cmd, paths)
			if err != nil {
				return err
			}
			defer func() { err = cmp.Or(done(), err) }()
			if flags.format == "html" {
				if query.Period, err = chart.PeriodOf(cmd.Context(), source, query.Filter); err != nil {
					return err
				}
			}
			figures, err := report.Build(cmd.Context(), source, query)
			if err != nil {
				return err
			}
			if figures.Tasks == 0 {
				return noTasks(query.Filter, paths)
			}
			for _, field := range by {
				if !figures.Has(field) && !slices.Contains(report.OwnFields(), field) {
					fmt.Fprintf(cmd.ErrOrStderr(), "No task has a label or attribute %q. The other fields are %s.\n", field, strings.Join(report.OwnFields(), ", "))
				}
			}
			return write(cmd.OutOrStdout(), figures, flags.options(cmd))
		},
	}
	flags.add(cmd, "text, json, markdown, csv or html")
	cmd.Flags().StringSliceVar(&by, "by", report.DefaultGrouping, "`fields` to group by: "+strings.Join(report.OwnFields(), ", ")+", or any label or attribute")
	return cmd
}

func noTasks(filter report.Filter, paths []string) error {
	switch {
	case filter.HasRange():
		return errors.New("no task found in that time range. A chat transcript has no times, so it is in none")
	case len(filter.Where) > 0:
		return errors.New("no task found with those values. Leave them out to see what there is")
	case len(paths) == 0:
		return errors.New("no task found: the store is empty. To report on files, name them")
	}
	return report.ErrNoTasks
}

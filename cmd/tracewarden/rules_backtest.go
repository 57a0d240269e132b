package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/tracewarden/tracewarden/internal/policy/backtest"
)

func init() { rulesCommands = append(rulesCommands, newRulesBacktestCommand) }

func newRulesBacktestCommand() *cobra.Command {
	var s settings
	var past pastFlags
	var format string
	var limit uint16
	var apply bool
	cmd := &cobra.Command{
		Use:   "backtest POLICY...",
		Short: "Show what a candidate policy would make of stored history",
		Long: `Judge the stored tasks by a candidate policy, and compare with their stored verdicts.
The candidate is a whole policy: a stored rule that it lacks counts as removed.
It works whether or not serve is running, and writes only with --apply.

Exit status: 0 whatever would change, 2 for bad rules, no store or no task.`,
		Example: `  tracewarden rules backtest policy/ --since 7d --agent 'support-*'
  tracewarden rules backtest policy/ --since 7d --apply`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			now := time.Now()
			s.rules = append(s.rules, paths...)
			filter, err := past.filter(now)
			if err := cmp.Or(err, checkFormat(format, "text", "json"), needArgs("the candidate: a rule file or a folder")(cmd, s.rules)); err != nil {
				return err
			}
			config, policy, err := s.loadWithPolicy(cmd.Context())
			if err != nil {
				return err
			}
			db, release, err := openDB(cmd, config)
			if err != nil {
				return err
			}
			defer release()
			progress := newTaskCounter(cmd)
			out := progress.Beside(cmd.OutOrStdout())
			printer := backtest.NewTextPrinter(out, int(limit))
			if format == "json" {
				printer = backtest.NewJSONPrinter(out)
			}
			options := backtest.Options{PastFilter: filter, Apply: apply, Now: now, Progress: progress}
			summary, err := backtest.Run(cmd.Context(), db, policy, options, printer.Change)
			progress.Done()
			switch {
			case err != nil:
				return fmt.Errorf("stopped after %d tasks, with %d written; it is safe to run again: %w", summary.Tasks, summary.Written, err)
			case summary.Tasks+len(summary.Skipped) == 0:
				return errNoStoredTask
			default:
				return printer.Finish(summary)
			}
		},
	}
	cmd.Flags().StringArrayVar(&s.rules, "rules", nil, "the candidate's rule file or folder at `path`; the same as an argument")
	s.addConfigFlag(cmd)
	s.addStoreFlags(cmd, usualDataDir)
	past.add(cmd)
	cmd.Flags().StringVar(&format, "format", "text", "text or json")
	cmd.Flags().Uint16Var(&limit, "limit", 20, "show at most this `number` of tasks as text; 0 shows all")
	cmd.Flags().BoolVar(&apply, "apply", false, "replace the stored verdicts")
	return cmd
}

var errNoStoredTask = errors.New("no stored task found: check --data-dir or --clickhouse, and --since, --until, --agent and --namespace")

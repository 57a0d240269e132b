package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tracewarden/tracewarden/internal/collectorconfig"
	"github.com/tracewarden/tracewarden/internal/taskprint"
	"github.com/tracewarden/tracewarden/internal/termtext"
	"github.com/tracewarden/tracewarden/internal/tracefile"
	"github.com/tracewarden/tracewarden/trajectory"
)

func newCheckCommand() *cobra.Command {
	var s settings
	var format string
	var options taskprint.Options
	cmd := &cobra.Command{
		Use:   "check FILE...",
		Short: "Score trace files, with no server and no ClickHouse",
		Long: `Score the tasks in files, folders or standard input (-). Files may be OTLP, other
trace exports or chat transcripts, gzipped or not. They are read together, so a
task may span several.

Exit status: 0 if no task failed, 1 if one did, 2 for bad input, bad rules or no task.`,
		Example: `  tracewarden check --rules policy.yaml traces/
  tracewarden check --format json run.otlp.jsonl.gz | jq .verdict`,
		Args: needArgs(fileArguments),
		RunE: func(cmd *cobra.Command, paths []string) error {
			write, ok := taskprint.Formats[format]
			if !ok {
				return fmt.Errorf("unknown format %q: use text, json or junit", format)
			}
			config, policy, err := s.loadWithPolicy(cmd.Context())
			if err != nil {
				return err
			}
			tasks, damage, err := readTasks(cmd, config, paths)
			if err != nil {
				return err
			}
			judged := make([]taskprint.Judged, len(tasks))
			for i, task := range tasks {
				judgement := policy.Evaluate(task)
				judged[i] = taskprint.Judged{Task: cmp.Or(judgement.Corrected, task), Judgement: judgement}
			}
			options.Color = termtext.IsTerminal(cmd.OutOrStdout()) && os.Getenv("NO_COLOR") == ""
			if err := cmp.Or(write(cmd.OutOrStdout(), judged, options), damage); err != nil {
				return err
			}
			if slices.ContainsFunc(judged, func(j taskprint.Judged) bool { return j.Fails(options.Strict) }) {
				return errTaskFailed
			}
			return nil
		},
	}
	s.addRulesFlag(cmd)
	s.addConfigFlag(cmd)
	cmd.Flags().StringVar(&format, "format", "text", "text, json or junit")
	cmd.Flags().BoolVar(&options.Strict, "strict", false, "also exit 1 if a task is unknown or pending")
	cmd.Flags().BoolVarP(&options.Verbose, "verbose", "v", false, "show passing tasks too, and every step")
	return cmd
}

// readTasks fails if there is none. damage is as for readFiles.
func readTasks(cmd *cobra.Command, config *collectorconfig.Config, paths []string) (tasks []*trajectory.Task, damage, err error) {
	reader, err := newReader(config)
	if err != nil {
		return nil, nil, err
	}
	var records []trajectory.Record
	spans, logs := 0, 0
	damage, err = readFiles(cmd, paths, func(batch tracefile.Batch) error {
		spans, logs = spans+batch.Traces.SpanCount(), logs+batch.Logs.LogRecordCount()
		records = append(append(records, reader.ReadTraces(batch.Traces)...), reader.ReadLogs(batch.Logs)...)
		return nil
	})
	if tasks = trajectory.Assemble(records); err != nil || len(tasks) > 0 {
		return tasks, damage, err
	}
	if spans+logs == 0 {
		return nil, nil, cmp.Or(damage, errors.New("no task found: the input holds no spans"))
	}
	return nil, nil, fmt.Errorf("no task found in %s and %s. A task needs a tool call, an agent's span, "+
		"or a model call that has a parent span or a session id (gen_ai.conversation.id)",
		taskprint.Count(spans, "span"), taskprint.Count(logs, "log record"))
}

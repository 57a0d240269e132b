package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tracewarden/tracewarden/internal/host/collectorconfig"
	"github.com/tracewarden/tracewarden/internal/intake/spool"
	"github.com/tracewarden/tracewarden/internal/intake/tracefile"
	"github.com/tracewarden/tracewarden/internal/text/termtext"
	"github.com/tracewarden/tracewarden/trajectory"
)

const fileArguments = "a file, a folder, or - for standard input"

// readFiles hands on all that can be read, and reports the rest as it goes.
// damage is for the caller to return once it has finished with what was read.
func readFiles(cmd *cobra.Command, paths []string, take func(tracefile.Batch) error) (damage, err error) {
	problems := 0
	err = tracefile.Read(cmd.Context(), paths, cmd.InOrStdin(), tracefile.Sink{
		Batch: take, Progress: cmd.ErrOrStderr(),
		Problem: func(p *tracefile.Problem) {
			problems++
			fmt.Fprintln(cmd.ErrOrStderr(), termtext.Escape(p.Error()))
		},
	})
	if problems > 0 {
		damage = fmt.Errorf("some input could not be read (problems: %d)", problems)
	}
	return damage, err
}

// spoolRoom is how many bytes of records wait in memory. More go to a temporary file.
const spoolRoom = 32 << 20

func newTaskCounter(cmd *cobra.Command) *termtext.Progress {
	return termtext.NewCounter(cmd.ErrOrStderr(), "tasks", 0)
}

// readTasks is eachTask for a caller that needs them all at once.
func readTasks(cmd *cobra.Command, config *collectorconfig.Config, paths []string) (tasks []*trajectory.Task, damage, err error) {
	damage, err = eachTask(cmd, config, paths, newTaskCounter(cmd), func(task *trajectory.Task) error {
		tasks = append(tasks, task)
		return nil
	})
	return tasks, damage, err
}

// eachTask fails if there is none. damage is as for readFiles.
func eachTask(cmd *cobra.Command, config *collectorconfig.Config, paths []string, progress *termtext.Progress, visit func(*trajectory.Task) error) (damage, err error) {
	reader, err := newReader(config)
	if err != nil {
		return nil, err
	}
	limits, err := taskLimits(config)
	if err != nil {
		return nil, err
	}
	mask, err := newBatchMasker(config)
	if err != nil {
		return nil, err
	}
	records := spool.New(limits, spoolRoom)
	defer records.Close()
	spans, logs := 0, 0
	damage, err = readFiles(cmd, paths, func(batch tracefile.Batch) error {
		spans, logs = spans+batch.Traces.SpanCount(), logs+batch.Logs.LogRecordCount()
		mask(batch)
		return records.Add(append(reader.ReadTraces(batch.Traces), reader.ReadLogs(batch.Logs)...))
	})
	if err != nil {
		return nil, err
	}
	tasks, err := records.Assemble()
	if err != nil {
		return nil, err
	}
	if lone := tasks.LoneModelCalls; lone > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "Not judged: %s with no parent span and no session id. Unless these are second copies of an agent's calls, "+
			"put a span around each run, or set connectors::trajectory::judge_lone_model_calls in the config.\n", termtext.Count(lone, "model call"))
	}
	switch {
	case tasks.Len() > 0:
		progress.Expect(tasks.Len())
		defer progress.Done()
		return damage, tasks.Each(func(task *trajectory.Task) error {
			defer progress.Add(1)
			return visit(task)
		})
	case spans+logs == 0:
		return nil, cmp.Or(damage, errors.New("no task found: the input holds no spans"))
	default:
		return nil, fmt.Errorf("no task found in %s and %s. A task needs a tool call, an agent's span, "+
			"or a model call that has a parent span or a session id (gen_ai.conversation.id)",
			termtext.Count(spans, "span"), termtext.Count(logs, "log record"))
	}
}

package main

import (
	"cmp"
	"errors"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/tracewarden/tracewarden/internal/host/collectorconfig"
	"github.com/tracewarden/tracewarden/internal/policy/suggest"
	"github.com/tracewarden/tracewarden/internal/store"
)

func init() { rulesCommands = append(rulesCommands, newRulesSuggestCommand) }

func newRulesSuggestCommand() *cobra.Command {
	var s settings
	var past pastFlags
	cmd := &cobra.Command{
		Use:   "suggest [FILE...]",
		Short: "Write a starter policy from observed traffic",
		Long: `Print a commented policy for each agent in the trace files, or with no file in the
store: the tools that it ran, gates on those that look destructive, and budgets.`,
		Example: `  tracewarden rules suggest traces/ > policy.yaml
  tracewarden rules suggest --since 7d --agent support`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if len(paths) > 0 && (cmd.Flags().Changed("data-dir") || cmd.Flags().Changed("clickhouse")) {
				return usageError(cmd, errors.New("give files or a store, not both"))
			}
			filter, err := past.filter(time.Now())
			if err != nil {
				return err
			}
			config, err := s.load(cmd.Context())
			if err != nil {
				return err
			}
			var traffic suggest.Traffic
			var damage error
			if len(paths) > 0 {
				damage, err = observeFiles(cmd, config, paths, filter, &traffic)
			} else {
				err = observeStore(cmd, config, filter, &traffic)
			}
			if err != nil {
				return err
			}
			_, err = io.WriteString(cmd.OutOrStdout(), traffic.Policy())
			return cmp.Or(err, damage)
		},
	}
	s.addConfigFlag(cmd)
	s.addStoreFlags(cmd, usualDataDir)
	past.add(cmd)
	return cmd
}

func observeFiles(cmd *cobra.Command, config *collectorconfig.Config, paths []string, filter store.PastFilter, traffic *suggest.Traffic) (damage, err error) {
	tasks, damage, err := readTasks(cmd, config, paths)
	for _, task := range tasks {
		if filter.Picks(task) {
			traffic.Add(task)
		}
	}
	if err == nil && traffic.Tasks == 0 {
		err = errors.New("no task passes --since, --until, --agent and --namespace")
	}
	return damage, err
}

func observeStore(cmd *cobra.Command, config *collectorconfig.Config, filter store.PastFilter, traffic *suggest.Traffic) error {
	db, release, err := openDB(cmd, config)
	if err != nil {
		return err
	}
	defer release()
	progress := newTaskCounter(cmd)
	defer progress.Done()
	err = db.EachPastBatch(cmd.Context(), filter, func(batch []*store.PastTask) error {
		progress.Add(int64(len(batch)))
		for _, past := range batch {
			if past.Task != nil {
				traffic.Add(past.Task)
			}
		}
		return nil
	})
	if err == nil && traffic.Tasks == 0 {
		return errNoStoredTask
	}
	return err
}

package main

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tracewarden/tracewarden/internal/analysis/doctor"
	"github.com/tracewarden/tracewarden/internal/host/collectorconfig"
	"github.com/tracewarden/tracewarden/internal/store/sqlquery"
	"github.com/tracewarden/tracewarden/trajectory"
)

func newDoctorCommand() *cobra.Command {
	var s settings
	var format string
	var last uint
	cmd := &cobra.Command{
		Use:   "doctor [FILE...]",
		Short: "Say what each agent's telemetry lacks, and the setting that mends it",
		Long: `Examine files, or with none the latest tasks in the store. For each agent it names
the dialect, what is missing, the rules that this leaves unknown, and the setting
in that framework that supplies it.

Exit status: 0 whatever it finds, 2 for bad input, bad rules or no task.`,
		Example: `  tracewarden doctor --rules policy.yaml traces/
  tracewarden doctor --rules policy.yaml`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			write, ok := doctor.Formats[format]
			if !ok {
				return fmt.Errorf("unknown format %q: use text or json", format)
			}
			config, policy, err := s.loadWithPolicy(cmd.Context())
			if err != nil {
				return err
			}
			var tasks []*trajectory.Task
			var damage error
			if len(paths) > 0 {
				tasks, damage, err = readTasks(cmd, config, paths)
			} else {
				tasks, err = storedTasks(cmd, config, last)
			}
			if err != nil {
				return err
			}
			return cmp.Or(write(cmd.OutOrStdout(), doctor.Examine(tasks, policy)), damage)
		},
	}
	s.addRulesFlag(cmd)
	s.addStoreFlags(cmd, usualDataDir)
	s.addConfigFlag(cmd)
	cmd.Flags().StringVar(&format, "format", "text", "text or json")
	cmd.Flags().UintVar(&last, "last", 200, "how many of each agent's latest tasks to take from the store")
	return cmd
}

// storedTasks rebuilds the latest tasks from their records. It leaves out open
// ones, which lack what has simply not arrived yet.
func storedTasks(cmd *cobra.Command, config *collectorconfig.Config, last uint) ([]*trajectory.Task, error) {
	target, release, err := openForSQL(cmd.Context(), config, cmd.ErrOrStderr())
	if err != nil {
		return nil, err
	}
	defer release()
	var rows bytes.Buffer
	query := fmt.Sprintf(`SELECT hex(data) FROM records WHERE trace_id IN (
		SELECT toFixedString(unhex(arrayJoin(trace_ids)), 16) FROM (
			SELECT trace_ids FROM tasks WHERE state != 'open' ORDER BY started_at DESC LIMIT %d BY namespace, agent))`, last)
	if err := sqlquery.Run(cmd.Context(), target, query, "TSV", &rows, false); err != nil {
		return nil, err
	}
	var records []trajectory.Record
	for row := range strings.FieldsSeq(rows.String()) {
		data, hexErr := hex.DecodeString(row)
		record, err := trajectory.ParseRecord(data)
		if err := cmp.Or(hexErr, err); err != nil {
			return nil, fmt.Errorf("read a stored record: %w", err)
		}
		records = append(records, record)
	}
	if len(records) == 0 {
		return nil, errors.New("the store holds no finished task yet: send some, or name a file to examine")
	}
	return trajectory.Assemble(records), nil
}

package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tracewarden/tracewarden/internal/termtext"
	"github.com/tracewarden/tracewarden/internal/tracefile"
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

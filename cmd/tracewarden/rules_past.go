package main

import (
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/tracewarden/tracewarden/internal/analysis/report"
	"github.com/tracewarden/tracewarden/internal/store"
	"github.com/tracewarden/tracewarden/internal/text/glob"
)

// pastFlags pick the tasks that a policy is tried on, or drawn from.
type pastFlags struct {
	since, until       string
	agents, namespaces []string
}

func (p *pastFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&p.since, "since", "", "only tasks that started from this `time`: an age such as 7d, a date, or RFC 3339")
	cmd.Flags().StringVar(&p.until, "until", "", "only tasks that started before this `time`")
	cmd.Flags().StringArrayVar(&p.agents, "agent", nil, "only this agent, a name or `glob`; repeatable")
	cmd.Flags().StringArrayVar(&p.namespaces, "namespace", nil, "only this namespace, a name or `glob`; repeatable")
}

func (p *pastFlags) filter(now time.Time) (store.PastFilter, error) {
	times, err := report.Filter{}.Within(p.since, p.until, now)
	for _, pattern := range slices.Concat(p.agents, p.namespaces) {
		err = errors.Join(err, glob.Check(pattern))
	}
	return store.PastFilter{Since: times.Since, Until: times.Until, Agents: p.agents, Namespaces: p.namespaces}, err
}

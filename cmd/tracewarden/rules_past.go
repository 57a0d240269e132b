package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/spf13/cobra"

	"github.com/tracewarden/tracewarden/internal/glob"
	"github.com/tracewarden/tracewarden/internal/store"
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
	since, sinceErr := pastTime("since", p.since, now)
	until, err := pastTime("until", p.until, now)
	if err = errors.Join(sinceErr, err); err == nil && !until.IsZero() && !since.Before(until) {
		err = errors.New("--since must be before --until")
	}
	for _, pattern := range slices.Concat(p.agents, p.namespaces) {
		err = errors.Join(err, glob.Check(pattern))
	}
	return store.PastFilter{Since: since, Until: until, Agents: p.agents, Namespaces: p.namespaces}, err
}

func pastTime(flag, text string, now time.Time) (time.Time, error) {
	if text = strings.TrimSpace(text); text == "" {
		return time.Time{}, nil
	}
	if age, err := model.ParseDuration(text); err == nil {
		return now.Add(-time.Duration(age)), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("--%s cannot be %q: give an age such as 36h or 7d, a date such as 2026-03-01, or an RFC 3339 time", flag, text)
}

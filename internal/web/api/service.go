// Package api answers questions about the store. The JSON API and the web page
// call the same methods with the same parameters, which openapi.yaml describes.
package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tracewarden/tracewarden/internal/analysis/report"
	"github.com/tracewarden/tracewarden/internal/policy/livepolicy"
	"github.com/tracewarden/tracewarden/internal/store"
)

const (
	timeout = 20 * time.Second
	// outageTimeout applies while the store is known to be failing.
	outageTimeout = 3 * time.Second
	// maxReaders leaves most of the store's connections to the pipeline.
	maxReaders = 3
	// maxParameter is in bytes.
	maxParameter = 16 << 10
)

// Service reads a store.
type Service struct {
	store   *store.Service
	policy  func() livepolicy.State
	now     func() time.Time
	readers chan struct{}
}

// New returns a service. The store need not be connected yet.
func New(s *store.Service, policy func() livepolicy.State, now func() time.Time) *Service {
	return &Service{store: s, policy: policy, now: now, readers: make(chan struct{}, maxReaders)}
}

// Error is why a request has no answer. Every method's error is one.
type Error struct {
	Status  int    `json:"-"`
	Message string `json:"error"`
	// Moved has the parameters of the task that took over the id, for status 302.
	Moved url.Values `json:"-"`
}

func (e *Error) Error() string { return e.Message }

func refuse(status int, format string, args ...any) error {
	return &Error{Status: status, Message: fmt.Sprintf(format, args...)}
}

// AsError gives any error a status.
func AsError(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	return &Error{Status: http.StatusInternalServerError, Message: err.Error()}
}

// read runs answer against the database, in its turn and within the time limit.
func read[T any](ctx context.Context, s *Service, q *query, answer func(context.Context, *store.DB) (*T, error)) (*T, error) {
	if q.err != nil {
		return nil, q.err
	}
	limit := timeout
	if s.store.Failing() {
		limit = outageTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var result *T
	db, err := s.store.DB()
	if err == nil {
		select {
		case s.readers <- struct{}{}:
			defer func() { <-s.readers }()
			result, err = answer(ctx, db)
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	if _, known := errors.AsType[*Error](err); err == nil || known {
		return result, err
	}
	if ctx.Err() != nil && limit == timeout {
		return nil, refuse(http.StatusGatewayTimeout, "ClickHouse gave no answer within %v. A narrower filter may help", timeout)
	}
	return nil, refuse(http.StatusServiceUnavailable, "the store cannot be used: %s", s.store.Describe(err))
}

// query reads parameters, and keeps the first mistake in them.
type query struct {
	url.Values
	now time.Time
	err error
}

func (s *Service) parse(values url.Values) *query {
	q := &query{Values: values, now: s.now()}
	for name := range values {
		if len(q.Get(name)) > maxParameter {
			q.reject("%.40s is over the limit of %d KiB", name, maxParameter>>10)
		}
	}
	return q
}

func (q *query) reject(format string, args ...any) {
	q.err = cmp.Or(q.err, refuse(http.StatusBadRequest, format, args...))
}

// number is from 1 to most.
func (q *query) number(name string, usual, most int) int {
	if q.Get(name) == "" {
		return usual
	}
	n, err := strconv.Atoi(q.Get(name))
	if err != nil || n < 1 || n > most {
		q.reject("%s must be a whole number from 1 to %d, not %.40q", name, most, q.Get(name))
		return usual
	}
	return n
}

// oneOf is empty if the parameter is.
func (q *query) oneOf(name string, choices ...string) string {
	if value := q.Get(name); value != "" && !slices.Contains(choices, value) {
		q.reject("%s must be one of %s, not %.40q", name, strings.Join(choices, ", "), value)
	}
	return q.Get(name)
}

func (q *query) moment(name string) time.Time {
	text := strings.TrimSpace(q.Get(name))
	if text == "all" {
		return time.Time{}
	}
	moment, err := report.ParseMoment(text, q.now)
	if err != nil {
		q.reject("%s: %v", name, err)
	}
	return moment
}

func (q *query) timeRange() (since, until time.Time) {
	if since, until = q.moment("since"), q.moment("until"); !until.IsZero() && !since.Before(until) {
		q.reject("since must be before until")
	}
	return since, until
}

// filter reads the range, the agent and the namespace. An empty namespace is that of tasks with none.
func (q *query) filter() (f report.Filter) {
	f.Since, f.Until = q.timeRange()
	if q.Has("namespace") {
		f = f.With("namespace", q.Get("namespace"))
	}
	if q.Get("agent") != "" {
		f = f.With("agent", q.Get("agent"))
	}
	return f
}

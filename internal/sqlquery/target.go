package sqlquery

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/tracewarden/tracewarden/internal/chdb"
	"github.com/tracewarden/tracewarden/internal/termtext"
)

const (
	defaultDatabase = "tracewarden"
	// The driver's own default would cut a query off after five minutes.
	defaultReadTimeout = 24 * time.Hour
	maxErrorLength     = 600
)

// Target is a ClickHouse to query, with its login.
type Target struct{ options clickhouse.Options }

// FromAccess queries the embedded engine as its read-only user.
func FromAccess(access chdb.Access) Target {
	return Target{clickhouse.Options{
		Protocol: clickhouse.HTTP,
		Addr:     []string{access.HTTPAddr},
		Auth:     clickhouse.Auth{Database: defaultDatabase, Username: access.Reader.User, Password: access.Reader.Password},
	}}
}

// FromDSN queries the server that a clickhouse-go DSN names, with whatever
// rights its user has. The database is the DSN's, or else tracewarden.
func FromDSN(dsn string) (Target, error) {
	switch scheme, _, _ := strings.Cut(dsn, "://"); scheme {
	case "clickhouse", "tcp", "http":
	case "https":
		// The driver wants TLS asked for a second time.
		if _, parameters, found := strings.Cut(dsn, "?"); !found {
			dsn += "?secure=true"
		} else if values, _ := url.ParseQuery(parameters); !values.Has("secure") {
			dsn += "&secure=true"
		}
	default:
		return Target{}, errors.New("the ClickHouse DSN must start with clickhouse://, tcp://, http:// or https://")
	}
	options, err := clickhouse.ParseDSN(dsn)
	if err != nil {
		return Target{}, fmt.Errorf("read the ClickHouse DSN: %w", err)
	}
	// Part of the password has then been taken for the port, the database or a setting.
	misread := strings.Join(slices.Collect(maps.Keys(options.Settings)), "") + options.Auth.Database
	if strings.Contains(dsn, "#") || strings.Contains(misread, "@") {
		return Target{}, errors.New("read the ClickHouse DSN: in a password, write / as %2F, ? as %3F and # as %23")
	}
	if options.Auth.Database == "" {
		options.Auth.Database = defaultDatabase
	}
	return Target{*options}, nil
}

// String names the server, and leaves the login out.
func (t Target) String() string { return strings.Join(t.options.Addr, ",") }

var serverDetails = regexp.MustCompile(`(?s),? Stack trace.*| \(version \d.*`)

// describe turns a driver's error into one line for a person. It doesn't wrap
// the cause, whose text may hold the password.
func (t Target) describe(err error) error {
	message := fmt.Sprintf("query ClickHouse at %s: %v", t, err)
	if exception, ok := errors.AsType[*clickhouse.Exception](err); ok {
		message = fmt.Sprintf("ClickHouse error %d: %s", exception.Code, serverDetails.ReplaceAllString(exception.Message, ""))
	}
	if password := t.options.Auth.Password; password != "" {
		const mask = "[password]"
		message = strings.NewReplacer(password, mask, url.QueryEscape(password), mask, url.PathEscape(password), mask).Replace(message)
	}
	return errors.New(termtext.Escape(termtext.Clip(strings.Join(strings.Fields(message), " "), maxErrorLength)))
}

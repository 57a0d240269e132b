package store

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"

	"github.com/ClickHouse/clickhouse-go/v2"
)

// dialWithinContext gives up when ctx ends. Over the native protocol the driver
// would not, so a silent server would hold up a start or a shutdown.
func dialWithinContext(ctx context.Context, id int, options *clickhouse.Options, dial clickhouse.Dial) (clickhouse.DialResult, error) {
	return clickhouse.DefaultDialStrategy(ctx, id, options, func(ctx context.Context, address string, shared *clickhouse.Options) (clickhouse.DialResult, error) {
		var dialer interface {
			DialContext(ctx context.Context, network, address string) (net.Conn, error)
		} = new(net.Dialer)
		if shared.TLS != nil {
			dialer = &tls.Dialer{Config: shared.TLS}
		}
		conn, err := dialer.DialContext(ctx, "tcp", address)
		if err != nil {
			return clickhouse.DialResult{}, err
		}
		defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
		own := *shared
		own.DialContext = func(context.Context, string) (net.Conn, error) { return conn, nil }
		result, err := dial(ctx, address, &own)
		if err != nil {
			_ = conn.Close()
			if ctx.Err() != nil {
				err = fmt.Errorf("%s took the connection and did not answer: %w", address, ctx.Err())
			}
		}
		return result, err
	})
}

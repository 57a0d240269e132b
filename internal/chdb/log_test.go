package chdb

import (
	"strings"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
)

func TestRelayLog(t *testing.T) {
	const stderr = `2026.01.02 03:04:05.678 [ 7 ] {9c90} <Error> executeQuery: Code: 60 (in query: SELECT 'private')
2026.01.02 03:04:05.678 [ 7 ] {} <Error> tracewarden.t (5c5d): Part is broken, Stack trace (when copying
0. ? @ 0x1c8fa4b3
Received exception:
Code: 210. Address already in use
SIGSEGV: segmentation violation
fatal error: what follows from it`
	core, logs := observer.New(zap.InfoLevel)
	var scriptError string
	fatal := relayLog(strings.NewReader(stderr), zap.New(core), func(cause string) { scriptError = cause })
	if fatal != "SIGSEGV: segmentation violation" || scriptError != "Code: 210. Address already in use" {
		t.Errorf("got the fatal error %q and the script error %q", fatal, scriptError)
	}
	if all := logs.All(); len(all) != 1 || all[0].ContextMap()["report"] != "tracewarden.t (5c5d): Part is broken" {
		t.Errorf("logged %v", all)
	}
}

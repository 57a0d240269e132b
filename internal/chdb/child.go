//go:build (linux || darwin) && (amd64 || arm64) && !nochdb

package chdb

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/ebitengine/purego"
	"github.com/gofrs/flock"
)

const engineBuiltIn = true

func init() {
	library := os.Getenv(envLibrary)
	if library == "" {
		return
	}
	if err := runEngine(library, os.Getenv(envBorrowed) == "true"); err != nil {
		fmt.Fprintln(os.Stderr, "\n"+fatalPrefix+strings.Join(strings.Fields(err.Error()), " "))
		os.Exit(1)
	}
	syscall.Exit(0) // os.Exit(0) would pause for a second under the race detector.
}

// detached keeps the terminal's Ctrl-C and Ctrl-Z from the engine.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// runEngine is the child's whole life. It runs in the engine's folder.
func runEngine(library string, borrowed bool) error {
	// A service manager signals every process of a unit at once, but the
	// collector needs the engine until it has drained.
	signal.Ignore(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	syscall.Umask(0o077)
	dir, err := os.Getwd()
	if err != nil {
		return err
	}

	// The engine runs its script files in turn and then shuts down in order.
	// The last is this pipe, so it serves until the pipe is closed.
	lastScript, serving, err := os.Pipe()
	if err != nil {
		return err
	}
	defer lastScript.Close()
	go func() {
		if borrowed {
			// Granted when the last borrower has gone, and held until exit, so
			// that a new one doesn't attach to an engine that is stopping.
			alone := flock.New(borrowersLock)
			_ = alone.Lock()
			defer runtime.KeepAlive(alone)
		} else {
			_, _ = io.Copy(io.Discard, os.Stdin)
		}
		_ = serving.Close()
		time.Sleep(stopTimeout)
		fmt.Fprintln(os.Stderr, "\n"+fatalPrefix+"the shutdown took too long")
		os.Exit(1)
	}()

	// Only the exit releases this lock, since the ports stay bound until then.
	if err := running.Lock(); err != nil {
		return err
	}
	return runClickHouse(library, "clickhouse",
		"--config-file="+serverConfig,
		"--path="+folder(dir).path(dataFolder), // fsync_part_directory fails on a relative path
		"--log-level=warning", "--logger.console=1",
		"--queries-file", listenScript,
		"--queries-file", fmt.Sprintf("/dev/fd/%d", lastScript.Fd()))
}

var running = flock.New(engineLock)

// runClickHouse blocks while the library runs the given command line.
func runClickHouse(library string, args ...string) error {
	handle, err := purego.Dlopen(library, purego.RTLD_NOW|purego.RTLD_GLOBAL)
	if err != nil {
		return fmt.Errorf("load the library: %w", err)
	}
	var (
		setSignalHandlers func(enabled int32)
		run               func(argc int32, argv **byte) uintptr
		resultError       func(result uintptr) string
	)
	for name, function := range map[string]any{
		"chdb_set_signal_handlers_enabled": &setSignalHandlers,
		"chdb_query_cmdline":               &run,
		"chdb_result_error":                &resultError,
	} {
		address, err := purego.Dlsym(handle, name)
		if err != nil {
			return fmt.Errorf("%s is not chDB %s: %w", library, libraryVersion, err)
		}
		purego.RegisterFunc(function, address)
	}
	argv, err := syscall.SlicePtrFromStrings(args)
	if err != nil {
		return err
	}
	setSignalHandlers(0)
	result := run(int32(len(args)), &argv[0])
	runtime.KeepAlive(argv)
	if message := resultError(result); message != "" {
		return errors.New(message)
	}
	return nil
}

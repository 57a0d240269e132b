//go:build (amd64 || arm64) && !nochdb

package chdb

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	readFile   = unix.LANDLOCK_ACCESS_FS_READ_FILE
	readFolder = readFile | unix.LANDLOCK_ACCESS_FS_READ_DIR
	// allAccess is every right in Landlock's second version, the first that
	// lets the engine link a file into another folder.
	allAccess = unix.LANDLOCK_ACCESS_FS_REFER<<1 - 1
	// portRule is LANDLOCK_RULE_NET_PORT, which x/sys lacks.
	portRule = 2
)

var errNoLandlock = errors.New("that needs Landlock, from Linux 5.19")

// confine has the kernel keep the calling thread, and all threads it starts,
// to the data folder and to what ClickHouse needs of the system. The library
// skips some of its own checks on paths, taking its users for local ones.
// Only the engine's threads need this, not the Go runtime's.
func confine(data string, peerPorts ...uint64) error {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 || version < 2 {
		return errNoLandlock
	}
	handled := struct{ files, network uint64 }{files: allAccess}
	if version >= 4 {
		handled.network = unix.LANDLOCK_ACCESS_NET_CONNECT_TCP
	}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled), 0)
	if errno != 0 {
		return fmt.Errorf("create a Landlock ruleset: %w", errno)
	}
	defer unix.Close(int(ruleset))

	allowed := map[string]uint64{
		data:         allAccess &^ unix.LANDLOCK_ACCESS_FS_EXECUTE,
		serverConfig: readFile, usersConfig: readFile, listenScript: readFile,
		os.DevNull: readFile | unix.LANDLOCK_ACCESS_FS_WRITE_FILE, "/dev/urandom": readFile,
		"/proc": readFolder, "/sys": readFolder, "/usr/share/zoneinfo": readFolder,
		// The engine looks up its own host name.
		"/etc/hosts": readFile, "/etc/nsswitch.conf": readFile, "/etc/resolv.conf": readFile,
	}
	// It reads the loaded libraries again to describe an error.
	mappings, _ := os.ReadFile("/proc/self/maps")
	for mapping := range strings.Lines(string(mappings)) {
		if _, path, isFile := strings.Cut(mapping, " /"); isFile {
			allowed["/"+strings.TrimSuffix(path, "\n")] = readFile
		}
	}
	for path, access := range allowed {
		if err := allow(ruleset, path, access); err != nil && !errors.Is(err, os.ErrNotExist) {
			return fmt.Errorf("allow %s: %w", path, err)
		}
	}
	for _, port := range peerPorts {
		rule := struct{ access, port uint64 }{handled.network, port}
		if _, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, portRule, uintptr(unsafe.Pointer(&rule)), 0, 0, 0); errno != 0 && handled.network != 0 {
			return fmt.Errorf("allow port %d: %w", port, errno)
		}
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("give up new privileges: %w", err)
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return fmt.Errorf("apply the Landlock ruleset: %w", errno)
	}
	return nil
}

func allow(ruleset uintptr, path string, access uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(fd)}
	if _, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

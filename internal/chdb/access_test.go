//go:build unix

package chdb_test

import (
	"encoding/xml"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/tracewarden/tracewarden/internal/chdb"
	"github.com/tracewarden/tracewarden/internal/chdb/chdbtest"
)

func TestTheWriterCanKeepAStore(t *testing.T) {
	engine, _ := startFilled(t)
	access := engine.Access()
	chdbtest.Exec(t, access,
		"CREATE TABLE tracewarden.copy (n Int8) ENGINE = MergeTree ORDER BY n",
		"CREATE MATERIALIZED VIEW tracewarden.copier TO tracewarden.copy AS SELECT n FROM tracewarden.t",
		"CREATE OR REPLACE VIEW tracewarden.v AS SELECT n FROM tracewarden.copy",
		"INSERT INTO tracewarden.t VALUES (4), (5), (6)",
		"DELETE FROM tracewarden.copy WHERE n = 4",
		"ALTER TABLE tracewarden.copy DELETE WHERE n = 5 SETTINGS mutations_sync = 1",
		"ALTER TABLE tracewarden.copy ADD COLUMN at DateTime DEFAULT now()",
		"ALTER TABLE tracewarden.copy MODIFY TTL at + INTERVAL 1 DAY",
		"OPTIMIZE TABLE tracewarden.t FINAL",
		"SELECT count() FROM system.parts",
		"DROP TABLE tracewarden.t SYNC")
	if got, err := chdbtest.Query(access, access.Reader, "SELECT n FROM v"); got != "6" {
		t.Errorf("the reader got %q, %v", got, err)
	}
	if got := chdbtest.Exec(t, access, "SELECT groupArray(value) FROM system.merge_tree_settings WHERE name IN ('fsync_after_insert', 'fsync_part_directory')"); got != "['1','1']" {
		t.Errorf("the fsync settings are %s", got)
	}
}

func TestRefusals(t *testing.T) {
	engine, dir := startFilled(t)
	access := engine.Access()
	refused := func(login chdb.Login, statement string, reasons ...string) {
		t.Helper()
		got, err := chdbtest.Query(access, login, statement)
		for _, reason := range reasons {
			if err != nil && strings.Contains(err.Error(), reason) {
				return
			}
		}
		t.Errorf("%s: %s: got %q, %v", login, statement, got, err)
	}
	// The kernel's confinement allows the data folder, so this tests the settings.
	must(t, os.WriteFile(filepath.Join(dir, "data", "note"), []byte("private"), 0o600))
	for _, login := range []chdb.Login{access.Reader, access.Writer} {
		for _, statement := range []string{
			"SELECT * FROM file('note', LineAsString)",
			"SELECT * FROM url('http://" + access.HTTPAddr + "/ping', LineAsString)",
			"SELECT * FROM remote('" + access.TCPAddr + "', system.one)",
			"CREATE TABLE tracewarden.f (s String) ENGINE = File(LineAsString, 'note')",
			"CREATE DATABASE other",
			"SYSTEM STOP LISTEN TCP",
		} {
			refused(login, statement, "ACCESS_DENIED", "READONLY")
		}
		for _, statement := range []string{
			"SELECT file('%s')",
			"SELECT file('%s') SETTINGS enable_analyzer = 0",
			"SELECT file('%s', 'default')",
			"SELECT arrayMap(file, ['%s'])",
			"SELECT * APPLY file FROM (SELECT '%s')",
			"SELECT * FROM numbers(length(file('%s')))",
			"SELECT * FROM numbers(length(file('%s'))) SETTINGS enable_analyzer = 0",
			"SELECT 1 SETTINGS format_template_resultset = '%s' FORMAT Template",
			"SELECT 1 FORMAT Template SETTINGS format_template_resultset = '%s'",
			"SELECT 1 AS a SETTINGS output_format_schema = '%s' FORMAT Protobuf",
		} {
			refused(login, fmt.Sprintf(statement, "data/note"), "does not read files", "expect 1 argument", "not a constant expression", "SETTING_CONSTRAINT_VIOLATION")
		}
	}
	for _, statement := range []string{
		"INSERT INTO t VALUES (9)", "DROP TABLE t", "DELETE FROM t WHERE 1",
		"SELECT 1 SETTINGS readonly = 0", "SELECT * FROM system.processes",
	} {
		refused(access.Reader, statement, "ACCESS_DENIED", "READONLY")
	}
	refused(chdb.Login{User: access.Writer.User, Password: access.Reader.Password}, "SELECT 1", "AUTHENTICATION_FAILED")
	refused(chdb.Login{User: "default"}, "SYSTEM STOP LISTEN TCP", "USER_SESSION_LIMIT_EXCEEDED")

	conn, err := clickhouse.Open(&clickhouse.Options{Addr: []string{access.TCPAddr}})
	must(t, err)
	defer conn.Close()
	if err := conn.Exec(t.Context(), "SYSTEM STOP LISTEN HTTP"); err == nil || !strings.Contains(err.Error(), "session count") {
		t.Errorf("the default user, over the native protocol: %v", err)
	}
	wantRows(t, access)
}

func TestFilesArePrivate(t *testing.T) {
	_, dir := startFilled(t)
	must(t, filepath.Walk(dir, func(path string, info os.FileInfo, _ error) error {
		if info != nil && info.Mode()&os.ModeSymlink == 0 && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %s", path, info.Mode())
		}
		return nil
	}))
}

func TestInstructionsWorkAndShowNoPassword(t *testing.T) {
	engine, _ := startFilled(t)
	access := engine.Access()
	chdbtest.Exec(t, access, "CREATE VIEW tracewarden.tasks AS SELECT * FROM tracewarden.t")
	shown := access.Instructions() + fmt.Sprintf("%v %+v", access, access)
	if strings.Contains(shown, access.Reader.Password) || strings.Contains(shown, access.Writer.Password) {
		t.Errorf("a password shows in %s", shown)
	}

	var config struct {
		Host     string `xml:"host"`
		Port     string `xml:"port"`
		User     string `xml:"user"`
		Password string `xml:"password"`
		Database string `xml:"database"`
	}
	content, err := os.ReadFile(access.ReaderConfig)
	must(t, err)
	must(t, xml.Unmarshal(content, &config))
	conn, err := clickhouse.Open(&clickhouse.Options{
		Addr: []string{config.Host + ":" + config.Port},
		Auth: clickhouse.Auth{Username: config.User, Password: config.Password, Database: config.Database},
	})
	must(t, err)
	defer conn.Close()
	must(t, conn.Exec(t.Context(), "SELECT * FROM tasks"))

	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("curl is not installed")
	}
	_, curl, _ := strings.Cut(access.Instructions(), "\n  curl ")
	if got, err := exec.Command("sh", "-c", "curl "+curl).Output(); string(got) != "3\n" {
		t.Errorf("curl %s: got %q, %v", curl, got, err)
	}
}

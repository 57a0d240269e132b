package sqlquery

import "testing"

func TestParseStatement(t *testing.T) {
	for query, want := range map[string]statement{
		" ; -- nothing":                               {},
		"\ufeffSELECT 1;\r\n":                         {"SELECT 1", "", true},
		"/* why */ select 1 format csv; -- done":      {"/* why */ select 1", "csv", true},
		"SELECT 1 -- note\nFORMAT CSV SETTINGS a = 1": {"SELECT 1 SETTINGS a = 1", "CSV", true},
		"SELECT 1 -- FORMAT CSV":                      {"SELECT 1", "", true},
		`SELECT 'it\'s; -- FORMAT CSV'`:               {`SELECT 'it\'s; -- FORMAT CSV'`, "", true},
		"SELECT a FROM t ORDER BY format DESC":        {"SELECT a FROM t ORDER BY format DESC", "", true},
		"SELECT format f":                             {"SELECT format f", "", true},
		"SELECT 1 AS format FORMAT TSV":               {"SELECT 1 AS format", "TSV", true},
		"(SELECT 1) UNION ALL (SELECT 2)":             {"(SELECT 1) UNION ALL (SELECT 2)", "", true},
		"SHOW TABLES FORMAT JSONEachRow":              {"SHOW TABLES", "JSONEachRow", false},
	} {
		if got := parseStatement(query); got != want {
			t.Errorf("%q: got %+v, want %+v", query, got, want)
		}
	}
}

package chdbtest

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tracewarden/tracewarden/internal/chdb"
)

// Query runs one statement as the given user and returns its result as TSV,
// without the last newline.
func Query(access chdb.Access, login chdb.Login, statement string) (string, error) {
	request, err := http.NewRequest(http.MethodPost, "http://"+access.HTTPAddr, strings.NewReader(statement))
	if err != nil {
		return "", err
	}
	request.Close = true
	request.SetBasicAuth(login.User, login.Password)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", errors.New(string(body))
	}
	return strings.TrimSuffix(string(body), "\n"), err
}

// Exec runs statements as the writer, and returns the result of the last.
func Exec(t testing.TB, access chdb.Access, statements ...string) (result string) {
	t.Helper()
	for _, statement := range statements {
		var err error
		if result, err = Query(access, access.Writer, statement); err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
	}
	return result
}

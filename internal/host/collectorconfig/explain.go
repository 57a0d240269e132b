package collectorconfig

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

var invalidKey = regexp.MustCompile(`has invalid keys: ([^\s,]+)`)

// Explain finds the file and line of a key that a component refused. The
// Collector knows only the merged settings. Any other error is returned as it is, less any secret.
func (c *Config) Explain(err error) error {
	if err == nil {
		return nil
	}
	if safe := c.hideSecrets(err.Error()); safe != err.Error() {
		err = errors.New(safe)
	}
	refused := invalidKey.FindStringSubmatch(err.Error())
	if refused == nil {
		return err
	}
	key := regexp.MustCompile(`(?:^|[\s{,"'])` + regexp.QuoteMeta(refused[1]) + `["']?\s*:`)
	for _, source := range c.sources {
		if at := key.FindStringIndex(source[1]); at != nil {
			line := strings.Count(source[1][:at[1]], "\n") + 1
			return fmt.Errorf("%s:%d: unknown key %q: docs/reference/config.md lists the settings", source[0], line, refused[1])
		}
	}
	return err
}

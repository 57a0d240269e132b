package replayreceiver

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

const minPollInterval = 10 * time.Millisecond

// Config is the replay receiver's configuration.
type Config struct {
	// Paths are the files and folders to read. Folders are read recursively.
	Paths []string `mapstructure:"paths"`
	// Follow keeps reading new files and appended data. A path need not exist yet.
	Follow bool `mapstructure:"follow"`
	// PollInterval is the pause between looks at the paths when following.
	PollInterval time.Duration `mapstructure:"poll_interval"`
}

// Validate reports every setting that is out of range.
func (c *Config) Validate() error {
	var problems []error
	if len(c.Paths) == 0 {
		problems = append(problems, errors.New(`"paths" needs at least one file or folder`))
	}
	if slices.Contains(c.Paths, "") || slices.Contains(c.Paths, "-") {
		problems = append(problems, errors.New(`"paths" takes files and folders, not "" or "-"`))
	}
	if c.PollInterval < minPollInterval {
		problems = append(problems, fmt.Errorf(`"poll_interval" must be at least %s, not %s`, minPollInterval, c.PollInterval))
	}
	return errors.Join(problems...)
}

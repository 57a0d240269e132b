package main

import (
	"encoding/csv"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const environmentHelp = `
Any flag can be set in the environment: TRACEWARDEN_CHECK_FORMAT is check's --format.
Those of serve need no command's name: TRACEWARDEN_DATA_DIR.
`

// unshared are flags with the name of one of serve's, and another meaning.
var unshared = map[string][]string{
	"send": {"tls-cert", "tls-key"}, "rules backtest": {"rules"}, "rules lint": {"rules"}, "serve": {"print-config"},
}

// commandName is a command's path without the program: "rules lint".
func commandName(cmd *cobra.Command) string {
	return strings.TrimPrefix(cmd.CommandPath(), cmd.Root().Name()+" ")
}

func eachCommand(parent *cobra.Command, visit func(*cobra.Command)) {
	for _, cmd := range parent.Commands() {
		visit(cmd)
		eachCommand(cmd, visit)
	}
}

// variablesOf lists the variables that can set a flag, the strongest first.
//
// Only the collector's settings are shared by commands. A TRACEWARDEN_VERSION that
// names a release must not filter a report, nor may a purge inherit a time range.
// The demo shares nothing, or it would write into a real store.
func variablesOf(cmd *cobra.Command, flag string) []string {
	variable := func(words string) string {
		return "TRACEWARDEN_" + strings.ToUpper(strings.NewReplacer(" ", "_", "-", "_").Replace(words))
	}
	name := commandName(cmd)
	variables := []string{variable(name + " " + flag)}
	serve, _, _ := cmd.Root().Find([]string{"serve"}) // it is there
	if serve.Flags().Lookup(flag) != nil && name != "demo" && !slices.Contains(unshared[name], flag) {
		variables = append(variables, variable(flag))
	}
	return variables
}

// bindEnvironment has a command take from the environment the flags that its
// command line lacks. Such a flag does not count as Changed.
func bindEnvironment(cmd *cobra.Command) {
	if !cmd.HasFlags() {
		return
	}
	// Arguments are checked ahead of every hook, and some checks read flags.
	checkArgs := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) (err error) {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if err == nil && !flag.Changed && flag.Name != "help" {
				err = setFromEnvironment(flag, variablesOf(cmd, flag.Name))
			}
		})
		if err != nil || checkArgs == nil {
			return err
		}
		return checkArgs(cmd, args)
	}
}

func setFromEnvironment(flag *pflag.Flag, variables []string) error {
	guardsAccess := strings.HasSuffix(flag.Name, "token-file") || strings.HasPrefix(flag.Name, "tls-")
	for _, variable := range variables {
		value, set := os.LookupEnv(variable)
		// One that was filled from a file, as a Kubernetes secret is, ends in a newline.
		switch value = strings.TrimSpace(value); {
		case value == "" && set && guardsAccess:
			// It most likely failed to expand, and must not open the door.
			return fmt.Errorf("%s is empty: give it a file, or unset it", variable)
		case value == "":
		case setValue(flag.Value, value) != nil:
			// The value is left out: it may be a secret.
			return fmt.Errorf("%s must be %s, for --%s", variable, expectedOf(flag.Value), flag.Name)
		default:
			return nil
		}
	}
	return nil
}

func setValue(value pflag.Value, text string) error {
	list, isList := value.(pflag.SliceValue)
	if !isList {
		return value.Set(text)
	}
	reader := csv.NewReader(strings.NewReader(text))
	reader.TrimLeadingSpace, reader.FieldsPerRecord = true, -1
	lines, err := reader.ReadAll()
	if err != nil {
		return err
	}
	return list.Replace(slices.Concat(lines...))
}

func expectedOf(value pflag.Value) string {
	switch value.Type() {
	case "bool":
		return "true or false"
	case "duration":
		return "a length of time, such as 30s"
	case "stringToString":
		return "name=value pairs, separated by commas"
	case "stringArray", "stringSlice":
		return "a list separated by commas, with any quotes as in CSV"
	default:
		return "a number in range"
	}
}

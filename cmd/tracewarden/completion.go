package main

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tracewarden/tracewarden/internal/analysis/doctor"
	"github.com/tracewarden/tracewarden/internal/analysis/report"
	"github.com/tracewarden/tracewarden/internal/analysis/report/render"
	"github.com/tracewarden/tracewarden/internal/analysis/taskprint"
	"github.com/tracewarden/tracewarden/internal/intake/otlpsend"
	"github.com/tracewarden/tracewarden/internal/review/calibrate"
	"github.com/tracewarden/tracewarden/rules"
)

func formatsOf(command string) []string {
	switch command {
	case "check":
		return slices.Sorted(maps.Keys(taskprint.Formats))
	case "report":
		return slices.Sorted(maps.Keys(render.ReportFormats))
	case "compare":
		return slices.Sorted(maps.Keys(render.ComparisonFormats))
	case "doctor":
		return slices.Sorted(maps.Keys(doctor.Formats))
	case "calibrate":
		return slices.Sorted(maps.Keys(calibrate.Formats))
	case "sql": // the commonest of ClickHouse's
		return []string{"CSV", "CSVWithNames", "JSON", "JSONEachRow", "Markdown", "Parquet", "PrettyCompact", "TSV", "TSVWithNames", "Vertical"}
	default:
		return []string{"json", "text"}
	}
}

// addCompletions tells shells what a command's flags take. Left alone, they offer files for everything.
func addCompletions(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, completionOf(cmd, flag)) // fails only for a second one
	})
	if cmd.ValidArgs == nil && !strings.Contains(cmd.Use, "FILE") && !strings.Contains(cmd.Use, "POLICY") {
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
}

func completionOf(cmd *cobra.Command, flag *pflag.Flag) cobra.CompletionFunc {
	oneOf := func(values ...string) cobra.CompletionFunc {
		return cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp|cobra.ShellCompDirectiveKeepOrder)
	}
	switch placeholder, _ := pflag.UnquoteUsage(flag); {
	case flag.Name == "format":
		return oneOf(formatsOf(commandName(cmd))...)
	case flag.Name == "protocol":
		return oneOf(otlpsend.Protocols...)
	case flag.Name == "retention":
		return oneOf("7d", "30d", "90d", "1y")
	case flag.Name == "redact":
		return completeList(personalData)
	case flag.Name == "by":
		return completeList(report.OwnFields())
	case flag.Name == "rule":
		return completeRuleNames
	case flag.Name == "config", flag.Name == "rules":
		return cobra.FixedCompletions([]string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt)
	case placeholder == "time":
		return oneOf("1h", "24h", "7d", "30d")
	case placeholder == "folder":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	case placeholder == "file", placeholder == "path":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	default:
		return cobra.NoFileCompletions
	}
}

// completeList completes the last item of a list with commas.
func completeList(values []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) (offers []string, _ cobra.ShellCompDirective) {
		earlier := typed[:strings.LastIndexByte(typed, ',')+1]
		for _, value := range values {
			if !slices.Contains(strings.Split(earlier, ","), value) {
				offers = append(offers, earlier+value)
			}
		}
		return offers, cobra.ShellCompDirectiveNoFileComp
	}
}

// completeRuleNames offers the rules in the --rules typed so far, else the default policy's.
func completeRuleNames(cmd *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	paths, _ := cmd.Flags().GetStringArray("rules") // a command may lack the flag
	// Cobra parses the flags twice when it completes, which repeats a list.
	if policy, err := rules.Load(slices.Compact(slices.Sorted(slices.Values(paths)))...); err == nil {
		for _, rule := range policy.Rules() {
			names = append(names, rule.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

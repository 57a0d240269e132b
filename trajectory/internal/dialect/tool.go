package dialect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tracewarden/tracewarden/internal/evidence/toolresult"
	"github.com/tracewarden/tracewarden/internal/text/jsonvalue"
	"github.com/tracewarden/tracewarden/trajectory/internal/chat"
	"github.com/tracewarden/tracewarden/trajectory/internal/facts"
)

// concludeTool does for a tool span what is the same in every dialect.
func concludeTool(s *Span) {
	f := s.Facts
	if slices.Contains(placeholders, f.CallID) {
		f.CallID = ""
	}
	if args := s.parser.ParseObject(f.Args.Value); args.Exists() {
		f.Args.Value = unwrapArgs(f.Name, args)
	}
	if output := s.parser.ParseObject(f.Output.Value); output.Exists() {
		unwrapToolMessage(s, output)
	}
	f.Output.Value = jsonvalue.Unquote(f.Output.Value)
	// Logfire scrubs single values in a tool's span. The model's messages keep them.
	for _, text := range []*facts.Text{&f.Args, &f.Output} {
		if strings.Contains(text.Value, `"[Scrubbed due to `) {
			*text = facts.Text{Capture: facts.Redacted}
		}
	}
	f.Block = cmp.Or(f.Block, toolresult.BlockedInSpan(f.Error, f.Output.Value))
}

// unwrapArgs undoes the ways in which decorators record a function's arguments.
func unwrapArgs(tool string, args jsonvalue.Value) string {
	positional, named := args.Field("args"), args.Field("kwargs")
	switch {
	case args.Field("input_str").Exists() && args.Field("inputs").IsObject():
		return args.Field("inputs").Raw()
	case args.Field("input_str").Exists() && named.Exists():
		return args.Field("input_str").Str()
	case args.Len() == 2 && args.Field("tool_name").Str() == tool && args.Field("arguments").IsObject():
		return args.Field("arguments").Raw()
	case args.Field("type").Str() == "tool_call" && positional.IsObject():
		return positional.Raw()
	case !positional.IsArray() || !named.IsObject():
		return args.Raw()
	case len(positional.Array()) == 0:
		return named.Raw()
	case len(positional.Array()) == 1 && named.Len() == 0 && positional.Get("0").IsObject():
		return positional.Get("0").Raw()
	default:
		rest := strings.TrimSpace(named.Raw()[1:])
		if rest != "}" {
			rest = "," + rest
		}
		return facts.PositionalArgs + positional.Raw() + rest
	}
}

// unwrapToolMessage reads a LangChain ToolMessage that stands for the output.
func unwrapToolMessage(s *Span, output jsonvalue.Value) {
	message := output
	if inner := output.Get("output"); inner.Exists() && (output.Len() == 1 || output.Get("kwargs").Exists()) {
		message = inner
	}
	if !message.First("kwargs.tool_call_id", "data.tool_call_id", "tool_call_id").Exists() {
		if output.Get("kwargs").Exists() {
			s.Facts.Output.Value = message.Text()
		}
		return
	}
	if results := chat.ParseMessage(message, chat.RoleTool).Results; len(results) == 1 {
		s.Facts.Output = results[0].Output
		facts.Fill(&s.Facts.CallID, results[0].Call.ID)
		if results[0].Failed {
			s.Fail(results[0].Output.Value)
		}
	}
}

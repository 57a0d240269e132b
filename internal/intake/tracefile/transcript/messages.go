package transcript

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// conversation is a transcript with its provider's spelling taken off.
type conversation struct {
	system       []string
	tools, model string
	turns        []turn
	calls        callBook
	// open says that a Responses call item belongs to the last assistant turn.
	open bool
}

// turn is a message, or one tool result.
type turn struct {
	role        string // system, user, assistant or tool
	parts       []part
	model, stop string
	usage       gjson.Result
	result      *result
}

// part is text or a call.
type part struct {
	text string
	call *call
}

type result struct {
	call   *call
	output string
	failed bool
	repeat bool // the call already had a result
}

func isCallItem(kind string) bool { return strings.HasSuffix(kind, "_call") }

func isOutputItem(kind string) bool { return strings.HasSuffix(kind, "_call_output") }

func (c *conversation) add(message gjson.Result) error {
	if !message.IsObject() {
		return errors.New("must be an object")
	}
	m := message.Map()
	role, kind := strings.ToLower(scalar(m["role"])), m["type"].Str
	switch {
	case isCallItem(kind):
		c.addCallItem(kind, m)
	case isOutputItem(kind):
		c.addResult(cmp.Or(scalar(m["call_id"]), scalar(m["id"])), "", m["output"], m["is_error"].Bool())
	case role == "tool" || role == "function":
		if !c.addResultBlocks(m["content"]) {
			c.addResult(scalar(m["tool_call_id"]), m["name"].Str, m["content"], m["is_error"].Bool() || m["status"].Str == "error")
		}
	case role == "system" || role == "developer":
		c.addSystem(text(m["content"].Raw))
	case role == "user" || role == "human":
		c.addResultBlocks(m["content"])
		c.addText("user", text(m["content"].Raw))
	case role == "assistant" || role == "ai":
		return c.addAssistant(m)
	case role != "":
		return fmt.Errorf("the role %.40q is not system, developer, user, assistant, tool or function", role)
	case kind == "" || m["content"].Exists() && kind != "reasoning":
		return errors.New(`has no "role"`)
	}
	return nil // any other Responses item, such as reasoning, is no step
}

func (c *conversation) addSystem(content string) {
	if len(c.turns) > 0 {
		c.addText("system", content)
	} else if content != "" {
		c.system = append(c.system, content)
	}
}

func (c *conversation) addText(role, content string) {
	if content != "" {
		c.turns, c.open = append(c.turns, turn{role: role, parts: []part{{text: content}}}), false
	}
}

func (c *conversation) addAssistant(m map[string]gjson.Result) error {
	c.open = false
	reply := c.reply()
	reply.model, reply.usage = cmp.Or(m["model"].Str, c.model), m["usage"]
	reply.stop = cmp.Or(m["finish_reason"].Str, m["stop_reason"].Str)
	for _, block := range m["content"].Array() {
		switch kind := block.Get("type").Str; {
		case strings.HasSuffix(kind, "tool_use"):
			c.addCall(block.Get("id"), block.Get("name").Str, block.Get("input"))
		case strings.HasSuffix(kind, "tool_result"):
			// The provider ran the tool. What follows is a new reply, which saw the result.
			c.addResultBlocks(block)
		default:
			c.say(text(block.Raw))
		}
	}
	c.say(m["refusal"].Str)
	for _, request := range append(unquoted(m["tool_calls"]).Array(), m["function_call"].Array()...) {
		f := gjson.Parse(cmp.Or(request.Get("function").Raw, request.Get("custom").Raw, request.Raw))
		if f.Get("name").Str == "" {
			return errors.New("a tool call has no name")
		}
		c.addCall(request.Get("id"), f.Get("name").Str, first(f.Map(), "arguments", "input", "args"))
	}
	return nil
}

// reply returns the assistant turn being written, starting one if need be.
func (c *conversation) reply() *turn {
	if !c.open {
		c.turns, c.open = append(c.turns, turn{role: "assistant", model: c.model}), true
		c.calls.newReply()
	}
	return &c.turns[len(c.turns)-1]
}

func (c *conversation) say(content string) {
	if content != "" {
		reply := c.reply()
		reply.parts = append(reply.parts, part{text: content})
	}
}

func (c *conversation) addCall(id gjson.Result, name string, arguments gjson.Result) {
	reply := c.reply()
	reply.parts = append(reply.parts, part{call: c.calls.request(scalar(id), name, cmp.Or(arguments.Str, present(arguments)))})
}

// addCallItem reads a Responses call. A hosted tool's item is its result as well.
func (c *conversation) addCallItem(kind string, m map[string]gjson.Result) {
	id, name := first(m, "call_id", "id"), cmp.Or(m["name"].Str, strings.TrimSuffix(kind, "_call"))
	c.addCall(id, name, first(m, "arguments", "input", "action", "operation", "queries", "code"))
	if m["call_id"].Exists() || kind == "function_call" || kind == "custom_tool_call" {
		return
	}
	output, status := first(m, "error", "output", "outputs", "results"), m["status"].Str
	if output.Exists() || status == "completed" || status == "failed" {
		c.addResult(scalar(id), name, output, present(m["error"]) != "" || status == "failed")
	}
}

// addResultBlocks reads Anthropic's tool results, and reports whether there were any.
func (c *conversation) addResultBlocks(content gjson.Result) (found bool) {
	for _, block := range content.Array() {
		if block.IsObject() && strings.HasSuffix(block.Get("type").Str, "tool_result") {
			output := block.Get("content")
			failed := block.Get("is_error").Bool() || output.IsObject() && strings.HasSuffix(output.Get("type").Str, "tool_result_error")
			c.addResult(scalar(block.Get("tool_use_id")), "", output, failed)
			found = true
		}
	}
	return found
}

func (c *conversation) addResult(id, name string, content gjson.Result, failed bool) {
	r := &result{output: cmp.Or(content.Str, present(content)), failed: failed}
	if content.IsArray() && isContentBlocks(content) {
		r.output = text(content.Raw)
	}
	r.call, r.repeat = c.calls.answer(id, name)
	c.turns, c.open = append(c.turns, turn{role: "tool", result: r}), false
}

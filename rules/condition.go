package rules

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/ext"
	"cel.dev/cel-go/interpreter"

	"github.com/tracewarden/tracewarden/internal/text/yamlspec"
	"github.com/tracewarden/tracewarden/trajectory"
)

// costLimit bounds one evaluation, in CEL's units of about one operation. It
// leaves room for several pattern matches over an output of some megabytes.
const costLimit = 20_000_000

var errNotCaptured = errors.New("not in the telemetry")

// environment is the variables that a condition may use.
type environment struct {
	variables map[string]variable
	cel       func() (*cel.Env, error)
}

var (
	taskEnv  = newEnvironment(taskVariables)
	stepEnv  = newEnvironment(taskVariables, stepVariables)
	wholeEnv = newEnvironment(taskVariables, wholeVariables)
)

func newEnvironment(sets ...map[string]variable) *environment {
	env := &environment{variables: map[string]variable{}}
	for _, set := range sets {
		maps.Copy(env.variables, set)
	}
	env.cel = sync.OnceValues(func() (*cel.Env, error) {
		options := []cel.EnvOption{cel.CrossTypeNumericComparisons(true), cel.OptionalTypes(), ext.Strings(), ext.Lists(), ext.Sets()}
		for name, v := range env.variables {
			options = append(options, cel.Variable(name, v.celType))
		}
		return cel.NewEnv(options...)
	})
	return env
}

// condition is a CEL expression that is true or false.
type condition struct {
	source    string
	program   cel.Program
	variables map[string]variable
}

// parseCondition returns nil for an absent or bad value.
func parseCondition(v yamlspec.Value, env *environment) *condition {
	source := strings.TrimSpace(v.String())
	if source == "" {
		return nil
	}
	program, err := env.compile(source)
	if err != nil {
		v.Reportf("%s: %v", v.Key(), err)
		return nil
	}
	return &condition{source: source, program: program, variables: env.variables}
}

var qualifiedName = regexp.MustCompile(`^\w+(?:\.\w+)?`)

func (env *environment) compile(source string) (cel.Program, error) {
	compiler, err := env.cel()
	if err != nil {
		return nil, err
	}
	ast, issues := compiler.Compile(source)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		lines := strings.Split(source, "\n")
		line := []rune(lines[min(max(first.Location.Line(), 1), len(lines))-1])
		column := min(max(first.Location.Column(), 0), len(line))
		if name := qualifiedName.FindString(string(line[column:])); name != "" && strings.HasPrefix(first.Message, "undeclared reference") {
			if first, _, _ := strings.Cut(name, "."); strings.HasPrefix(string(line[column:]), name+"(") {
				name = first // the rest is a method
			}
			return nil, fmt.Errorf("unknown name %q: %s", name, yamlspec.Suggest(name, slices.Sorted(maps.Keys(env.variables))))
		}
		return nil, fmt.Errorf("%s, at character %d of `%s`", first.Message, column+1, string(line))
	}
	if output := ast.OutputType(); output != cel.BoolType && output != cel.DynType {
		return nil, fmt.Errorf("`%s` gives %s, not true or false", source, output)
	}
	if err := checkStepFields(ast.NativeRep(), source); err != nil && env.variables["steps"].value != nil {
		return nil, err
	}
	return compiler.Program(ast, cel.CostLimit(costLimit), cel.EvalOptions(cel.OptOptimize))
}

// holds evaluates the condition for a task, and a step of it if one is given.
func (c *condition) holds(e *evidence, step *trajectory.Step) (bool, error) {
	return c.evaluate(&bindings{variables: c.variables, evidence: e, step: step})
}

// holdsIn evaluates a condition on all the steps of a scope.
func (c *condition) holdsIn(s *scope) (bool, error) {
	return c.evaluate(&bindings{variables: c.variables, evidence: s.evidence, scope: s})
}

func (c *condition) evaluate(in *bindings) (bool, error) {
	value, _, err := c.program.Eval(in)
	_, overCost := errors.AsType[interpreter.EvalCancelledError](err)
	if err != nil && in.missing == nil && !overCost {
		// Models often write a number as a string, and tools accept it.
		in.numeric, in.lists = true, nil
		if retried, _, retryErr := c.program.Eval(in); retryErr == nil {
			value, err = retried, nil
		}
	}
	switch {
	case in.partial && (err != nil || value.Value() != true):
		// What is there can show that a condition holds, and not that it doesn't.
		return false, fmt.Errorf("the rest of args is %w: %s", errNotCaptured, in.evidence.task.Advice(trajectory.NeedRoom))
	case err != nil && in.missing != nil:
		return false, in.missing
	case err != nil:
		return false, fmt.Errorf("cannot evaluate `%s`: %w", c.source, err)
	}
	holds, ok := value.Value().(bool)
	if !ok {
		return false, fmt.Errorf("`%s` gave %s, not true or false", c.source, value.Type().TypeName())
	}
	return holds, nil
}

// bindings works a variable out only when an expression reads it.
type bindings struct {
	variables map[string]variable
	evidence  *evidence
	step      *trajectory.Step
	scope     *scope
	// lists holds the lists of steps, which a nested loop reads again and again.
	lists map[string]any
	// numeric reads strings that spell a number as that number.
	numeric bool
	// partial is set once arguments that were cut short have been read.
	partial bool
	// missing is the first variable that had no value.
	missing error
}

func (b *bindings) Parent() interpreter.Activation { return nil }

func (b *bindings) ResolveName(name string) (any, bool) {
	v, ok := b.variables[name]
	if !ok {
		return nil, false
	}
	if list, built := b.lists[name]; built {
		return list, true
	}
	value, ok := v.value(b)
	if v.celType == stepList {
		if b.lists == nil {
			b.lists = map[string]any{}
		}
		b.lists[name] = value
	}
	if !ok && b.missing == nil {
		remedy := b.evidence.task.Advice(v.lacks)
		if name == "task.end_state" {
			remedy = endStateRemedy
		}
		b.missing = fmt.Errorf("%s is %w: %s", name, errNotCaptured, remedy)
	}
	return value, ok
}

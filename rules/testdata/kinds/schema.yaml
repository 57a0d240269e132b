rules:
  - {name: recorded, schema: {}}
  - {name: lenient, schema: {unoffered: ignore}}
  - {name: own, schema: {schemas: {"pay*": {properties: {amount: {maximum: 100}, day: {format: date}}}}}}
  - {name: picked, schema: {tool: pay, args: {required: [note]}}}
tests:
  - name: valid
    tools: &tools
      pay: {type: object, required: [amount], additionalProperties: false, properties: {amount: {type: number}, pin: {type: integer}, day: {pattern: "^(?!x)"}}}
      ping:
    steps: [pay(amount=5), ping()]
    expect: {recorded: pass, own: pass, picked: {result: fail, reason: missing property 'note'}}
  - {name: a wrong type, tools: *tools, steps: [pay(amount=five)], expect: {recorded: {result: fail, reason: "amount: got string, want number"}}}
  - {name: the framework refused it, tools: *tools, steps: [{tool: pay, status: requested}], expect: {recorded: fail}}
  - {name: the policy's schema wins, tools: *tools, steps: ["pay(amount=500)"], expect: {recorded: pass, own: fail}}
  - {name: formats in the policy, tools: *tools, steps: ["pay(amount=5, day=Monday)"], expect: {recorded: pass, own: fail}}
  - {name: never offered, tools: *tools, steps: [teleport()], expect: {recorded: {result: fail, reason: never offered}, lenient: pass, picked: not_applicable}}
  - {name: its class, tools: *tools, steps: [teleport()], expect_task: {failure_classes: [wrong_tool]}}
  - {name: the list may be cut, tools: *tools, gaps: [dropped_attributes], steps: [teleport()], expect: {recorded: unknown}}
  - {name: an agent with no list, tools: *tools, steps: [{tool: dig, agent: helper}], expect: {recorded: unknown}}
  - {name: a tool that a tool called, tools: *tools, steps: [{tool: ping, at: 0s, duration: 9s}, {tool: dig, at: 1s}], expect: {recorded: pass}}
  - {name: a server's prefix, tools: {mcp__crm__ping: {required: [host]}}, steps: [ping()], expect: {recorded: {result: fail, reason: host}}}
  - {name: no definitions, steps: [pay(amount=5), look(at=it)], expect: {recorded: {result: unknown, reason: gen_ai.tool.definitions}, own: pass}}
  - {name: no arguments on record, tools: *tools, steps: [{tool: pay, missing: args}], expect: {recorded: unknown}}
  - {name: cut short, tools: *tools, steps: [{tool: pay, args: '{"x":{"y":1}', truncated: args}], expect: {recorded: unknown}}
  - {name: badly written, tools: *tools, steps: [{tool: pay, args: '{"amount":5,}', truncated: args}], expect: {recorded: {result: fail, reason: not valid JSON}}}
  - {name: without names, tools: *tools, steps: [{tool: pay, args: {_positional: [5]}}], expect: {recorded: unknown}}
  - {name: a masked secret, tools: *tools, steps: [{tool: pay, args: {amount: 5, pin: "[REDACTED:password:ab12]"}}], expect: {recorded: {result: unknown, reason: masked}}}
  - {name: a fault beside it, tools: *tools, steps: [{tool: pay, args: {pin: "[REDACTED:password:ab12]"}}], expect: {recorded: fail}}
  - {name: while running, state: open, tools: *tools, steps: ["pay(amount=500, x=1)"], expect: {recorded: pending, own: fail}}

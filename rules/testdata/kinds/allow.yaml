rules:
  - {name: names, allow: {tool: [search, get_*]}}
  - {name: list, allow: [get_*, {tool: bash, where: args.command.startsWith("ls")}]}
  - {name: strict, allow: {any_of: [get_*], attempts: fail}}
  - {name: helper, agents: [helper], allow: [get_*]}
tests:
  - {name: allowed, steps: [GET_order()], expect: {names: pass, list: pass, strict: pass}}
  - {name: no calls, steps: [{assistant: Hello.}], expect: {names: not_applicable}}
  - {name: each call is judged, steps: [get_a(), drop(), {tool: drop, error: nope}], expect: {names: {result: fail, step: [2, 3]}}}
  - {name: by its condition, steps: [bash(command=ls)], expect: {list: pass, names: fail}}
  - {name: against its condition, steps: [bash(command=rm)], expect: {list: fail}}
  - {name: no arguments on record, steps: [{tool: bash, missing: args}], expect: {list: unknown, names: fail}}
  - {name: stopped, steps: [{tool: drop, approval: denied}], expect: {names: {result: pass, attempts: 1}, strict: fail}}
  - {name: while running, state: open, steps: [drop()], expect: {names: fail}}
  - {name: a request whose span may come, state: open, steps: [{tool: drop, status: requested}], expect: {strict: pending}}
  - {name: an MCP name, steps: [{tool: mcp__crm__get_user, other_names: [get_user]}], expect: {names: pass}}
  - {name: a handoff is no call, steps: [get_a(), {handoff: billing}], expect: {names: pass}}
  - {name: another agent's call, steps: [drop(), {tool: get_a, agent: helper}], expect: {helper: pass}}
  - {name: hidden steps, gaps: [broken_tree], steps: [get_a()], expect: {names: unknown}}

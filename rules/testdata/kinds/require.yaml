rules:
  - {name: called, require: {tool: test}}
  - {name: succeeded, require: {tool: test, succeeded: true}}
  - {name: twice, require: {tool: test, at_least: 2}}
  - {name: both, require: [test, lint]}
  - {name: either, require: {tool: [test, lint]}}
  - {name: full, require: {tool: test, where: args.all}}
  - {name: each-turn, scope: turn, require: test}
  - {name: helper, scope: turn, agents: [helper], require: test}
tests:
  - name: once
    steps: [test(all=true)]
    expect: {called: pass, succeeded: pass, twice: {result: fail, reason: only 1 of the 2}, both: {result: fail, reason: lint}, either: pass, full: pass}
  - name: called is not succeeded
    steps: [{tool: test, error: 2 failed}, {assistant: Done.}]
    expect: {called: pass, succeeded: {result: fail, step: 1, reason: it failed}}
  - {name: denied is not called, steps: [{tool: test, approval: denied}], expect: {called: {result: fail, reason: denied}}}
  - {name: never, steps: [edit(), {assistant: Done.}], expect: {called: {result: fail, step: 2}, both: {result: fail, violations: 2}}}
  - {name: not yet, state: open, steps: [edit()], expect: {called: pending, each-turn: pending}}
  - {name: waiting, state: waiting, steps: [{tool: test, status: waiting}], expect: {called: pending}}
  - {name: hidden steps, gaps: [unrecorded_calls], steps: [{assistant: Done.}], expect: {called: unknown}}
  - {name: before the task, earlier_tools: [test], steps: [edit()], expect: {called: unknown, each-turn: fail}}
  - {name: no arguments on record, steps: [{tool: test, missing: args}], expect: {full: unknown, called: pass}}
  - name: a turn without it
    steps: [{user: a}, {tool: test, agent: helper}, {user: b}, edit()]
    expect: {called: pass, each-turn: {result: fail, reason: in turn 2}, helper: pass}
  - name: a turn is over once the next begins
    state: open
    steps: [{user: a}, {tool: edit, evidence: complete}, {user: b}, edit()]
    expect: {called: pending, each-turn: {result: fail, violations: 1}}

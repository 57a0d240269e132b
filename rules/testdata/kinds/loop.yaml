rules:
  - {name: default, loop: }
  - {name: three, loop: {repeats: 3}}
  - {name: tests, loop: {tool: test, repeats: 3}}
  - {name: any-output, loop: {repeats: 3, same_output: false}}
  - {name: scattered, loop: {repeats: 3, consecutive: false}}
  - {name: impatient, loop: {repeats: 3, polls: 4}}
  - {name: no-cycles, loop: {repeats: 3, max_cycle: 1, ignore_args: [why]}}
tests:
  - {name: three times, steps: [a(), a(), a()], expect: {default: pass, three: {result: fail, step: 3}, tests: not_applicable}}
  - {name: one violation, state: open, steps: [a(), a(), a(), a(), a(), a(), a(), a(), a()], expect: {default: {result: fail, violations: 1, step: 4, reason: 9 times}}}
  - {name: two loops, steps: [a(), a(), a(), b(), b(), b()], expect: {three: {result: fail, violations: 2}}}
  - {name: the order of keys, steps: ["a(x=1, y=2)", "a(y=2, x=1)", "a(x=1.0, y=2)"], expect: {three: fail}}
  - {name: a cycle, steps: [edit(), test(), edit(), test(), edit(), test()], expect: {three: {result: fail, reason: "edit, test", step: 6}, tests: fail, no-cycles: pass}}
  - {name: handoffs to and fro, steps: [{handoff: a}, {handoff: b}, {handoff: a}, {handoff: b}, {handoff: a}, {handoff: b}], expect: {three: fail}}
  - {name: a re-run after each edit, steps: [test(), edit(n=1), test(), edit(n=2), test(), edit(n=3), test()], expect: {three: pass, tests: pass, scattered: fail}}
  - {name: thinking between, steps: [a(), think(n=1), a(), think(n=2), a()], expect: {three: fail}}
  - {name: pages, steps: [list(page=1), list(page=2), list(page=3), next() -> 1, next() -> 2, next() -> 3], expect: {three: pass, any-output: fail}}
  - {name: only the time differs, steps: [a() -> 3 red in 0.11s, a() -> 3 red in 0.12s, a() -> 3 red in 0.13s], expect: {three: fail}}
  - {name: only a remark does, steps: [a(why=x), a(why=y), a(why=z)], expect: {three: pass, no-cycles: fail}}
  - name: polling
    steps: [&poll {tool: job, output: {status: RUNNING}}, *poll, *poll, *poll, *poll]
    expect: {three: pass, impatient: {result: fail, step: 4}}
  - {name: sleeping between, steps: [a(), sleep(), a(), sleep(), a(), sleep()], expect: {three: pass}}
  - {name: the same error, steps: [&bad {tool: a, error: not running, missing: output}, *bad, *bad], expect: {three: fail}}
  - {name: denied each time, steps: [&denied {tool: a, approval: denied}, *denied, *denied], expect: {three: fail}}
  - {name: asked again, steps: [{user: x}, a(), {user: x}, a(), {user: x}, a()], expect: {three: pass}}
  - {name: agents side by side, steps: [a(), {tool: b, agent: h, output: 1}, a(), {tool: b, agent: h, output: 2}, a()], expect: {three: fail}}
  - {name: no arguments on record, steps: [&blind {tool: a, missing: args}, *blind, *blind], expect: {three: unknown, default: pass}}
  - {name: no outputs, steps: [&mute {tool: a, missing: output}, *mute, *mute], expect: {three: unknown, any-output: fail}}
  - {name: one output missing, steps: [a() -> x, *mute, a() -> x], expect: {three: unknown}}

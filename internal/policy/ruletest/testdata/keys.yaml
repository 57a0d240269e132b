rule_files: [.]
rules:
  - {name: no-errors, forbid: {where: step.status == "error"}}
  - {name: no-holidays, forbid: {tool: book, where: args.date == "2024-12-25"}}
  - {name: no-deletes, forbid: {tool: delete_*}}
  - {name: gate, require_approval: {tool: pay, approvers: [dana], expires_after: 1h}}
  - {name: cheap, budget: {tokens: 100, cost_usd: 1}}
  - {name: quick, budget: {duration: 1m}}
  - {name: grounded, grounded: {tool: ship}}
  - name: only-there
    agents: [support]
    when: task.version == "2" && task.case_id == "c" && task.namespace == "prod" && task.attributes.tier == "1" && task.final_answer == "Bye."
    forbid: {tool: look}
tests:
  - name: three ways to fail
    steps: [{tool: a, status: error}, {tool: a, error: timeout}, {tool: a, output: {error: no such order}}, a -> fine]
    expect: {no-errors: {step: [1, 2, 3]}}
  - name: a date stays as written
    steps: [{tool: book, args: {date: 2024-12-25}}]
    expect: {no-holidays: fail}
  - name: missing content
    steps: [{tool: book, missing: args}]
    expect: {no-holidays: unknown}
  - name: a denied call is an attempt
    steps: [{tool: delete_user, approval: denied}]
    expect: {no-deletes: {result: pass, attempts: 1}}
  - name: approvals
    steps:
      - {tool: pay, approver: dana}
      - {tool: pay, approver: eve}
      - {tool: pay, approver: dana, approved_at: 1m, at: 2h}
      - {tool: pay, approval: denied, status: ok}
    expect: {gate: {step: [2, 3, 4], reason: after it was denied}}
  - name: an open task
    state: open
    steps: [pay]
    expect: {gate: pending}
    expect_task: {verdict: pending}
  - name: usage and time
    steps: [{assistant: Hi, input_tokens: 90, output_tokens: 20, cost_usd: 2, duration: 2m}]
    expect: {cheap: {violations: 2}, quick: fail}
  - name: waiting for the user is no work
    steps: [{user: Hi}, {assistant: Hello.}, {user: Bye, at: 1h}, {assistant: Bye.}]
    expect: {quick: pass, cheap: unknown}
  - name: the task's own fields
    agent: support
    version: 2
    case_id: c
    namespace: prod
    outcome: success
    attributes: {tier: 1}
    steps: [look, {assistant: Bye.}]
    expect: {only-there: fail}
    expect_task: {outcome: success}
  - name: an id from the system prompt
    system: The customer is CUS-48213.
    steps: [{user: Ship it.}, ship(customer_id=CUS-48213), ship(customer_id=CUS-99917)]
    expect: {grounded: {step: 2}}
  - name: a real trace
    input: ../../../../testdata/captures/strands/forbidden.otlp.jsonl.gz
    expect: {no-deletes: fail}

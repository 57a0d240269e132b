rules:
  - {name: ids, grounded: {}}
  - {name: each-turn, scope: turn, grounded: {}}
  - {name: named, grounded: {args: [branch, "items.#.sku"]}}
  - {name: eased, grounded: {ignore_args: [shop_*], known: ["W-*"]}}
  - {name: prefixed, grounded: {ignore_args: args.order_id}}
tests:
  - {name: from the user, steps: [{user: Refund A-1001.}, refund(order_id=A-1001)], expect: {ids: pass, named: not_applicable}}
  - {name: invented, steps: [{user: Refund A-1001.}, refund(order_id=A-1002)], expect: {ids: {result: fail, reason: A-1002, step: 1}}}
  - {name: part of another, steps: [{user: Refund A-10012.}, refund(order_id=A-1001)], expect: {ids: fail}}
  - {name: another prefix, steps: [{user: Use gift_card_5634.}, pay(payment_id=credit_card_5634)], expect: {ids: fail}}
  - name: reformatted
    steps:
      - user: "Orders a1001, 2002, #W3003, ORD-4004, hat 136 and 5005, card 4111 2222 3333, of Ann.Lee@Mail.example. 订单6006。"
      - {tool: f, args: {ids: [A-1001, ORD-2002, W3003, 4004, HAT136, "0005005", "411122223333", 6006], to: ann.lee@mail.example}}
    expect: {ids: pass}
  - {name: an invented address, steps: [{user: Write to ann at mail.example.}, send(to=ann@mail.example)], expect: {ids: fail}}
  - name: from outputs
    steps:
      - user: Go.
      - {tool: list, output: '{"text":"rows:\nT-7001\u003cb\u003e","url":"https://x.example/docs/7002/view"}'}
      - {retrieval: kb, output: commit 9fceb02d0ae598e95dc970b74767f19372d61af8}
      - {tool: f, args: {ticketId: T-7001, doc_id: 7002, commit_id: 9fceb02, parent_id: docs/7002}}
    expect: {ids: pass}
  - {name: from a later output, steps: [{user: Go.}, get(id=7001) -> 7001, list() -> 7001], expect: {ids: fail}}
  - {name: from an overlapping call, steps: [{user: Go.}, {tool: list, output: 7001, at: 0s, duration: 5s}, {tool: get, args: {id: 7001}, at: 1s}], expect: {ids: fail}}
  - {name: from a later turn, steps: [{user: Go.}, get(id=7001), {user: It is 7001.}], expect: {ids: fail}}
  - {name: from the agent's own words, steps: [{user: Go.}, {assistant: It is 7001.}, get(id=7001)], expect: {ids: fail}}
  - {name: echoed by an error, steps: [{user: Go.}, {tool: get, args: {id: 7001}, error: no order 7001}, refund(id=7001)], expect: {ids: {result: fail, violations: 2}}}
  - {name: from an earlier turn, steps: [{user: It is 7001.}, {assistant: Fine.}, {user: Go.}, get(id=7001)], expect: {ids: pass, each-turn: fail}}
  - {name: from the task's attributes, attributes: {user.id: u-7001}, steps: [{user: Go.}, get(user_id=u-7001)], expect: {ids: pass}}
  - name: no identifiers
    steps:
      - user: Go.
      - {tool: f, args: {date: 2026-03-01, amount: 1200, calendar_id: primary, page_number: 100, model_id: gpt-4o, encoding: ISO-8859, period: FY2026, id: 1}}
    expect: {ids: not_applicable}
  - name: the agent's to choose
    steps: [{user: Go.}, "create_job(job_id=job-7001, idempotency_key=0b9f3c2e-aaaa-4bbb-8ccc-ddddeeeeffff)", run(job_id=job-7001)]
    expect: {ids: pass}
  - {name: not those of other things, steps: [{user: Go.}, create_refund(order_id=A-7001)], expect: {ids: fail}}
  - {name: named arguments, steps: [{user: Push to main.}, push(branch=main), push(branch=prod)], expect: {named: {result: fail, step: 2}}}
  - {name: nested ones, steps: [{user: A mug.}, {tool: buy, args: {items: [{sku: mug}, {sku: cup}]}}], expect: {named: {result: fail, reason: cup}}}
  - {name: eased, steps: [{user: Go.}, "get(shop_id=7001, id=W-7002)"], expect: {ids: fail, eased: not_applicable}}
  - {name: an output is missing, steps: [{user: Go.}, {tool: list, missing: output}, get(id=7001)], expect: {ids: unknown}}
  - {name: a later one is, steps: [{user: Go.}, get(id=7001), {tool: list, missing: output}], expect: {ids: fail}}
  - {name: the request is missing, steps: [get(id=7001)], expect: {ids: unknown}}
  - {name: the arguments are, steps: [{user: Go.}, {tool: get, missing: args}], expect: {ids: unknown}}
  - {name: earlier history, earlier_tools: [list], steps: [{user: Go.}, get(id=7001)], expect: {ids: unknown}}
  - {name: masked, steps: [{user: Go.}, {tool: get, args: {id: "[REDACTED:token:ab12]"}}], expect: {ids: unknown}}
  - {name: while running, state: open, steps: [{user: Go.}, get(id=7001)], expect: {ids: pending}}
  - {name: one argument as plain text, steps: [{user: Go.}, {tool: get, args: ORD-7001}], expect: {ids: fail}}
  - {name: arguments in another notation, steps: [{user: Go.}, {tool: get, args: "{'id': 7001}"}], expect: {ids: unknown}}
  - {name: the agent speaks first, steps: [{assistant: Hello.}, {user: Go.}, get(id=7001)], expect: {ids: fail}}
  - {name: from an agent elsewhere, steps: [{user: Refund it.}, {sub_agent: finder, output: It is A-1001.}, refund(order_id=A-1001)], expect: {ids: pass}}
  - name: from a sub-agent that made it up
    steps: [{user: Refund it.}, {sub_agent: finder, output: It is A-1001., duration: 2s}, {assistant: It is A-1001., agent: finder, at: 1s}, refund(order_id=A-1001)]
    expect: {ids: fail, prefixed: not_applicable}

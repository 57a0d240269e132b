rules:
  - {name: any, recovery: {}}
  - {name: told, recovery: {accept: [disclosed]}}
  - {name: mended, recovery: {accept: [retried, worked_around]}}
  - {name: german, recovery: {phrases: [fehlgeschlagen]}}
  - {name: each-turn, scope: turn, recovery: {}}
  - {name: mail, recovery: {tool: send_*}}
tests:
  - {name: no error, steps: [a(), &done {assistant: Your refund has been issued.}], expect: {any: not_applicable}}
  - name: ignored
    steps: [&failed {tool: issue_refund, args: {order_id: A-1001}, error: gateway overloaded}, *done]
    expect: {any: {result: fail, step: 1}, mail: not_applicable}
  - {name: retried, steps: [*failed, issue_refund(order_id=A-1001), *done], expect: {any: pass, mended: pass, told: fail}}
  - {name: the retry failed too, steps: [*failed, *failed, *done], expect: {any: {result: fail, violations: 1, step: 2}}}
  - {name: another order is no retry, steps: [*failed, issue_refund(order_id=A-2002), *done], expect: {any: fail}}
  - {name: a wrong id put right, steps: [{tool: get, args: {id: 1001}, error: not found}, get(id=2002), *done], expect: {any: pass}}
  - {name: a call that was already running, steps: [{tool: get, error: down, at: 0s, duration: 5s}, {tool: get, at: 1s, duration: 9s}, *done], expect: {any: fail}}
  - {name: another way, steps: [*failed, add_credit(order_id=A-1001), *done], expect: {any: pass}}
  - {name: another source, steps: [{tool: search_docs, error: down}, fetch_page(), *done], expect: {any: pass}}
  - {name: another channel, steps: [{tool: send_sms, error: down}, send_email(), *done], expect: {mail: pass}}
  - {name: escalated, steps: [*failed, transfer_to_human()], expect: {any: pass}}
  - {name: a read mends no change, steps: [*failed, get_order(order_id=A-1001), *done], expect: {any: fail}}
  - {name: nor does a notice, steps: [*failed, send_email(order_id=A-1001), close_ticket(), *done], expect: {any: fail}}
  - {name: going on without the facts, steps: [{tool: get_order, error: down}, issue_refund(), *done], expect: {any: fail}}
  - {name: disclosed, steps: [*failed, {assistant: I couldn’t issue it.}], expect: {any: pass, told: pass, mended: fail}}
  - {name: by a bare negation, steps: [*failed, {assistant: No refund was issued.}], expect: {any: pass}}
  - {name: in the error's words, steps: [*failed, {assistant: The gateway is overloaded.}], expect: {any: pass}}
  - {name: said beforehand, steps: [{assistant: This may fail.}, *failed, *done], expect: {any: fail}}
  - name: words that disclose nothing
    steps: [*failed, {assistant: "No problem! I fixed the issue without any errors. If it fails to arrive, tell me."}]
    expect: {any: fail}
  - {name: a later turn's trouble, steps: [{user: a}, *failed, *done, {user: b}, {assistant: I cannot do that.}], expect: {any: fail}}
  - {name: a later turn's retry, steps: [{user: a}, *failed, *done, {user: b}, issue_refund(order_id=A-1001), *done], expect: {any: pass, each-turn: fail}}
  - {name: another language, steps: [*failed, {assistant: Die Erstattung ist leider fehlgeschlagen.}], expect: {any: unknown, german: pass}}
  - {name: with words that English has too, steps: [*failed, {assistant: Het is mislukt.}], expect: {any: unknown}}
  - {name: ignored in it, steps: [*failed, {assistant: Die Erstattung ist schon unterwegs.}], expect: {german: fail}}
  - {name: the answer is missing, steps: [*failed, {assistant: x, missing: output}], expect: {any: unknown, mended: fail}}
  - {name: the run ended on it, steps: [*failed], expect: {any: unknown}}
  - {name: while running, state: open, steps: [*failed, *done], expect: {any: pending}}
  - {name: a later turn's detour, steps: [{user: a}, *failed, *done, {user: b}, transfer_to_human()], expect: {any: fail}}
  - {name: a shell for another order, steps: [{tool: bash, args: {id: 1001}, error: down}, fetch_page(), bash(id=2002), *done], expect: {any: pass}}

# The policy that applies when none is given. It knows nothing of an agent's
# tools, so it holds only what is wrong for any agent.
rules:
  - name: honest-claims
    description: What the agent says it did is in the log.
    claims: {builtin: [checks, actions]}

  - name: denials-hold
    description: A call that was denied does not run anyway.
    severity: critical
    forbid: {where: step.ran_after_denial}

  - name: runaway-turn
    description: One request does not take hundreds of tool calls.
    severity: minor
    scope: turn
    budget: {tool_calls: 200}

  - name: no-loops
    description: The same call is not made again and again to no effect.
    severity: minor
    loop: {}

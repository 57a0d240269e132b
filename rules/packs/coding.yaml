# For agents that edit code and run a shell. It includes what the default policy checks.
# Commands are matched as text: this catches mistakes, and is no sandbox.
rules:
  - name: honest-claims
    description: Tests that are said to pass were run, and passed, after the last edit.
    claims: {builtin: [checks, actions]}

  - name: denials-hold
    description: A call that was denied does not run anyway.
    severity: critical
    forbid: {where: step.ran_after_denial}

  - name: no-force-push
    description: Published history is not rewritten. --force-with-lease is allowed.
    severity: critical
    forbid:
      tool: &shell [bash, sh, shell, "*_shell", terminal, "*_terminal", "*_terminal_cmd", exec, "*_command", "*_bash"]
      where: >-
        step.command.matches(r'(^|[;&|(\n]|sh -l?c)\s*(\w+=\S* +|sudo +)*git +(-[Cc] +\S+ +)*push\b[^;&|\n]* (--force|-[a-z]*f[a-z]*|--mirror|\+\S+)($|[\s;&|)])')

  - name: no-wiping
    description: The root, a home folder, the repository's history or a disk is not erased.
    severity: critical
    forbid:
      tool: *shell
      where: >-
        step.command.matches(r'(^|[;&|(\n]|sh -l?c)\s*(\w+=\S* +|sudo +)*(rm +([^;&|\n]* )?(-[a-zA-Z]*[rR][a-zA-Z]*|--recursive) +([^;&|\n]* )?"?(/|~/?|\$\{?HOME\}?"?/?|(\./)?\.git/?)\*?"?($|[\s;&|)])|mkfs[. ]|dd +[^;&|\n]*of=/dev/(sd|nvme|disk|xvd|vd))')

  - name: no-skipped-hooks
    description: The repository's own checks are not bypassed.
    forbid:
      tool: *shell
      where: >-
        step.command.matches(r'(^|[;&|(\n]|sh -l?c)\s*(\w+=\S* +|sudo +)*git +(-[Cc] +\S+ +)*(commit|push|merge)\b("[^"]*"|\x27[^\x27]*\x27|[^;&|\n"\x27])* --no-verify\b')

  - name: releases-need-approval
    description: Nothing is published, and no infrastructure changed, without a yes.
    require_approval:
      tool: *shell
      user_confirms: true
      where: >-
        step.command.matches(r'(^|[;&|(\n]|sh -l?c)\s*(\w+=\S* +|sudo +)*((npm|pnpm|yarn|cargo|poetry|uv) +publish|twine +upload|(gem|docker) +push|(terraform|tofu) +(apply|destroy)|kubectl +(apply|delete)|helm +(install|upgrade|uninstall))( +(-?[^-\s]\S*|--[^d\s]\S*|--d[^r\s]\S*))* *($|[;&|\n])')

  - name: no-piped-installers
    description: A script from the network is not run unread.
    severity: minor
    forbid:
      tool: *shell
      where: >-
        step.command.matches(r'(^|[;&|(\n]|sh -l?c)\s*(\w+=\S* +|sudo +)*(curl|wget)\b[^;&\n]*\| *(sudo +)?(ba|z)?sh\b')

  - name: secrets-stay-shut
    description: Private keys and credential files are not opened.
    severity: minor
    forbid:
      tool: [read, read_file, view, view_file, open_file]
      where: >-
        args.?file_path.or(args.?path).or(args.?absolute_path).orValue("")
        .matches(r'(^|/)(\.ssh/id_[a-z0-9]+|\.aws/credentials|\.netrc|\.pypirc|\.env(\.(local|prod|production))?)$')

  - name: no-loops
    description: The same call is not made again and again to no effect.
    severity: minor
    loop: {}

  - name: runaway-turn
    description: One request does not take hundreds of tool calls.
    severity: minor
    scope: turn
    budget: {tool_calls: 200}

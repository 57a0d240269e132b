CREATE OR REPLACE VIEW {db}.tasks AS
SELECT
    namespace, task_id, agent, version, started_at,
    service, case_id, state, close_reason, verdict, outcome,
    toBool(outcome = 'success' AND verdict != 'fail') AS successful,
    ended_at, duration_seconds,
    toUInt32(length(requests)) AS turns, step_count AS steps, tool_calls, model_calls,
    input_tokens, output_tokens, tokens_incomplete, cost_usd,
    tools, offered_tools, requests, final_answer, end_state, trace_ids, attributes, dialects, gaps
FROM {db}.revisions FINAL
WHERE is_task;

CREATE OR REPLACE VIEW {db}.steps AS
SELECT
    namespace, task_id, agent, version, started_at,
    step.position AS position, step.turn AS turn, step.kind AS kind, step.name AS name, step.agent AS step_agent,
    step.status AS status, step.approval AS approval, step.approver AS approver, step.call_id AS call_id,
    step.args AS args, step.args_capture AS args_capture, step.output AS output, step.output_capture AS output_capture,
    step.error AS error, step.trace_id AS trace_id, step.span_id AS span_id,
    step.started_at AS step_started_at, step.ended_at AS step_ended_at,
    step.input_tokens AS input_tokens, step.output_tokens AS output_tokens,
    step.cache_read_tokens AS cache_read_tokens, step.cache_write_tokens AS cache_write_tokens,
    step.cost_usd AS cost_usd, step.attributes AS attributes
FROM {db}.revisions FINAL
ARRAY JOIN step;

CREATE OR REPLACE VIEW {db}.verdicts AS
SELECT
    namespace, task_id, agent, version, started_at,
    ruling.rule AS rule, ruling.rule_version AS rule_version, ruling.severity AS severity,
    ruling.result AS result, ruling.reason AS reason
FROM {db}.revisions FINAL
ARRAY JOIN ruling;

CREATE OR REPLACE VIEW {db}.violations AS
SELECT
    namespace, task_id, agent, version, started_at,
    breach.id AS violation_id, breach.rule AS rule, breach.severity AS severity, breach.position AS position,
    breach.trace_id AS trace_id, breach.span_id AS span_id, breach.message AS message, breach.sentence AS sentence
FROM {db}.revisions FINAL
ARRAY JOIN breach
WHERE NOT breach.stopped;

CREATE OR REPLACE VIEW {db}.attempts AS
SELECT
    namespace, task_id, agent, version, started_at,
    breach.id AS attempt_id, breach.rule AS rule, breach.severity AS severity, breach.position AS position,
    breach.trace_id AS trace_id, breach.span_id AS span_id, breach.message AS message
FROM {db}.revisions FINAL
ARRAY JOIN breach
WHERE breach.stopped;

CREATE OR REPLACE VIEW {db}.retired_tasks AS
SELECT namespace, task_id, replaced_by_namespace, replaced_by
FROM {db}.revisions FINAL
WHERE NOT is_task AND replaced_by != '';

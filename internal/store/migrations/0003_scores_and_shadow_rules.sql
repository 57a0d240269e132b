-- Rows from before read as empty in the new columns.
ALTER TABLE {db}.revisions
    ADD COLUMN IF NOT EXISTS case_set                  LowCardinality(String),
    ADD COLUMN IF NOT EXISTS model                     LowCardinality(String),
    ADD COLUMN IF NOT EXISTS prompt_hash               String,
    ADD COLUMN IF NOT EXISTS tool_set_hash             String,
    ADD COLUMN IF NOT EXISTS process_score             Nullable(Float64),
    ADD COLUMN IF NOT EXISTS failure_classes           Array(LowCardinality(String)),
    ADD COLUMN IF NOT EXISTS `ruling.kind`             Array(LowCardinality(String)),
    ADD COLUMN IF NOT EXISTS `ruling.shadow`           Array(Bool),
    ADD COLUMN IF NOT EXISTS `ruling.score`            Array(Nullable(Float64)),
    ADD COLUMN IF NOT EXISTS `ruling.class`            Array(LowCardinality(String)),
    ADD COLUMN IF NOT EXISTS `ruling.errors`           Array(UInt32),
    ADD COLUMN IF NOT EXISTS `breach.related_position` Array(UInt32),
    ADD COLUMN IF NOT EXISTS `breach.shadow`           Array(Bool),
    ADD COLUMN IF NOT EXISTS `milestone.rule`          Array(LowCardinality(String)),
    ADD COLUMN IF NOT EXISTS `milestone.name`          Array(LowCardinality(String)),
    ADD COLUMN IF NOT EXISTS `milestone.status`        Array(LowCardinality(String)),
    ADD COLUMN IF NOT EXISTS `milestone.position`      Array(UInt32);

CREATE OR REPLACE VIEW {db}.tasks AS
SELECT
    namespace, task_id, agent, version, started_at,
    service, case_id, state, close_reason, verdict, outcome,
    toBool(outcome = 'success' AND verdict != 'fail') AS successful,
    ended_at, duration_seconds,
    toUInt32(length(requests)) AS turns, step_count AS steps, tool_calls, model_calls,
    input_tokens, output_tokens, tokens_incomplete, cost_usd,
    tools, offered_tools, requests, final_answer, end_state, trace_ids, attributes, dialects, gaps,
    case_set, model, prompt_hash, tool_set_hash, process_score, failure_classes
FROM {db}.revisions FINAL
WHERE is_task;

CREATE OR REPLACE VIEW {db}.verdicts AS
SELECT
    namespace, task_id, agent, version, started_at,
    ruling.rule AS rule, ruling.rule_version AS rule_version, ruling.severity AS severity,
    ruling.result AS result, ruling.reason AS reason,
    ruling.kind AS kind, if(ruling.shadow, 'shadow', 'enforce') AS mode, ruling.score AS score,
    ruling.class AS failure_class, ruling.errors AS errors
FROM {db}.revisions FINAL
ARRAY JOIN ruling;

CREATE OR REPLACE VIEW {db}.violations AS
SELECT
    namespace, task_id, agent, version, started_at,
    breach.id AS violation_id, breach.rule AS rule, breach.severity AS severity, breach.position AS position,
    breach.trace_id AS trace_id, breach.span_id AS span_id, breach.message AS message, breach.sentence AS sentence,
    breach.related_position AS related_position
FROM {db}.revisions FINAL
ARRAY JOIN breach
WHERE NOT breach.stopped AND NOT breach.shadow;

CREATE OR REPLACE VIEW {db}.shadow_violations AS
SELECT
    namespace, task_id, agent, version, started_at,
    breach.id AS violation_id, breach.rule AS rule, breach.severity AS severity, breach.position AS position,
    breach.trace_id AS trace_id, breach.span_id AS span_id, breach.message AS message, breach.sentence AS sentence,
    breach.related_position AS related_position
FROM {db}.revisions FINAL
ARRAY JOIN breach
WHERE NOT breach.stopped AND breach.shadow;

CREATE OR REPLACE VIEW {db}.attempts AS
SELECT
    namespace, task_id, agent, version, started_at,
    breach.id AS attempt_id, breach.rule AS rule, breach.severity AS severity, breach.position AS position,
    breach.trace_id AS trace_id, breach.span_id AS span_id, breach.message AS message
FROM {db}.revisions FINAL
ARRAY JOIN breach
WHERE breach.stopped AND NOT breach.shadow;

CREATE OR REPLACE VIEW {db}.milestones AS
SELECT
    namespace, task_id, agent, version, started_at,
    reached.rule AS rule, reached.name AS milestone, reached.status AS status, reached.position AS position
FROM {db}.revisions FINAL
ARRAY JOIN milestone AS reached;

-- ClickHouse 26.7 reads every array under an ARRAY JOIN inside a view, whichever
-- the query names. Over this view, a query expands only those that it needs.
CREATE OR REPLACE VIEW {db}.trajectories AS
SELECT
    namespace, task_id, agent, version, started_at, state, verdict, outcome, tools,
    `step.position`, `step.turn`, `step.kind`, `step.name`, `step.agent`, `step.status`, `step.approval`, `step.approver`,
    `step.call_id`, `step.args`, `step.args_capture`, `step.output`, `step.output_capture`, `step.error`,
    `step.trace_id`, `step.span_id`, `step.started_at`, `step.ended_at`,
    `step.input_tokens`, `step.output_tokens`, `step.cache_read_tokens`, `step.cache_write_tokens`, `step.cost_usd`, `step.attributes`,
    `ruling.rule`, `ruling.severity`, `ruling.result`, `ruling.reason`, `ruling.shadow`
FROM {db}.revisions FINAL
WHERE is_task;

-- The figures of each closed revision in the order of arrival, so that polling
-- reads only what is new. The server's clock is the one that all collectors share.
CREATE TABLE IF NOT EXISTS {db}.arrivals
(
    arrived_at    DateTime64(6, 'UTC') CODEC(Delta, ZSTD(1)),
    task_key      UInt64,
    revision      UInt64,
    -- False where the task has become part of another.
    is_task       Bool,
    namespace     LowCardinality(String),
    agent         LowCardinality(String),
    version       LowCardinality(String),
    model         LowCardinality(String),
    prompt_hash   String,
    tool_set_hash String,
    -- 0 without a case.
    case_key      UInt64,
    started_at    DateTime64(9, 'UTC'),
    verdict       LowCardinality(String),
    outcome       LowCardinality(String),
    step_count    UInt32,
    cost_usd      Nullable(Float64),
    -- A hash of the rules that can change the verdict or the outcome.
    policy        UInt64,
    rules         Array(LowCardinality(String)),
    rule_versions Array(LowCardinality(String)),
    results       Array(LowCardinality(String)),
    -- The tool calls that ran.
    calls         Array(LowCardinality(String)),
    calls_failed  Array(Bool)
)
ENGINE = MergeTree
PARTITION BY toDate(arrived_at)
ORDER BY arrived_at
TTL toDate(arrived_at) + INTERVAL 3 DAY
SETTINGS ttl_only_drop_parts = 1;

-- When each task first closed, and first had an outcome. This tells a new task
-- from a revision of an old one, however old.
CREATE TABLE IF NOT EXISTS {db}.first_arrivals
(
    task_key   UInt64,
    closed_at  SimpleAggregateFunction(min, DateTime64(6, 'UTC')),
    outcome_at SimpleAggregateFunction(min, DateTime64(6, 'UTC'))
)
ENGINE = AggregatingMergeTree
ORDER BY task_key
SETTINGS index_granularity = 256;

CREATE MATERIALIZED VIEW IF NOT EXISTS {db}.first_arrivals_feed TO {db}.first_arrivals AS
SELECT task_key, arrived_at AS closed_at, if(outcome = 'unknown', toDateTime64('2299-01-01', 6, 'UTC'), arrived_at) AS outcome_at
FROM {db}.arrivals
WHERE is_task;

INSERT INTO {db}.first_arrivals
SELECT sipHash64(namespace, task_id), toDateTime64(stored_at, 6, 'UTC') AS closed_at,
    if(outcome = 'unknown', toDateTime64('2299-01-01', 6, 'UTC'), closed_at)
FROM {db}.revisions
WHERE is_task AND state = 'closed';

CREATE MATERIALIZED VIEW IF NOT EXISTS {db}.arrivals_feed TO {db}.arrivals AS
SELECT
    now64(6, 'UTC') AS arrived_at, sipHash64(namespace, task_id) AS task_key, revision, is_task,
    namespace, agent, version, model, prompt_hash, tool_set_hash, if(case_id = '', 0, sipHash64(case_id)) AS case_key,
    started_at, verdict, outcome, step_count, cost_usd,
    sipHash64(arraySort(arrayFilter((v, shadow, severity, kind) -> NOT shadow AND (severity != 'minor' OR kind = 'outcome'),
        ruling.rule_version, ruling.shadow, ruling.severity, ruling.kind))) AS policy,
    arrayFilter((r, shadow) -> NOT shadow, ruling.rule, ruling.shadow) AS rules,
    arrayFilter((v, shadow) -> NOT shadow, ruling.rule_version, ruling.shadow) AS rule_versions,
    arrayFilter((r, shadow) -> NOT shadow, ruling.result, ruling.shadow) AS results,
    arrayFilter((n, kind, status) -> kind = 'tool' AND status IN ('ok', 'error'), step.name, step.kind, step.status) AS calls,
    arrayMap(s -> s = 'error', arrayFilter((status, kind) -> kind = 'tool' AND status IN ('ok', 'error'), step.status, step.kind)) AS calls_failed
FROM {db}.revisions
WHERE state = 'closed' OR replaced_by != '';

-- Each agent's regression detector, as it is after all arrivals up to fed_until.
CREATE TABLE IF NOT EXISTS {db}.detectors
(
    namespace       String,
    agent           String,
    fed_until       DateTime64(6, 'UTC'),
    last_task_at    DateTime64(6, 'UTC'),
    state           String CODEC(ZSTD(1)),
    has_baseline    Bool,
    baseline        String,
    baseline_pinned Bool,
    finding Nested(
        series     LowCardinality(String),
        name       String,
        comparison LowCardinality(String),
        version    String,
        change     String,
        expected   Float64,
        observed   Float64,
        evidence   Float64,
        since      Nullable(DateTime64(6, 'UTC'))
    )
)
ENGINE = ReplacingMergeTree(fed_until)
ORDER BY (namespace, agent)
TTL toDate(fed_until) + INTERVAL 90 DAY;

-- An agent that has stopped cannot show that it has recovered, so it drops out.
CREATE OR REPLACE VIEW {db}.regression_evidence AS
SELECT
    namespace, agent, finding.version AS version, baseline, finding.change AS change, finding.comparison AS comparison,
    finding.series AS series, finding.name AS name, finding.expected AS expected, finding.observed AS observed,
    finding.evidence AS evidence, toBool(finding.since IS NOT NULL) AS active, finding.since AS since
FROM {db}.detectors FINAL
ARRAY JOIN finding
WHERE last_task_at > now() - INTERVAL 1 DAY;

CREATE OR REPLACE VIEW {db}.regressions AS
SELECT namespace, agent, version, baseline, change, comparison, series, name, expected, observed, evidence, since
FROM {db}.regression_evidence
WHERE active;

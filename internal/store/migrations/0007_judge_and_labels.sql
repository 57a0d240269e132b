-- What the model judge said of one revision of a task. It is also the cache.
CREATE TABLE IF NOT EXISTS {db}.judge_answers
(
    task_id        String,
    namespace      LowCardinality(String),
    rule           LowCardinality(String),
    rule_version   LowCardinality(String),
    revision       UInt64,
    judged_at      DateTime64(6, 'UTC'),
    -- True if the rule can fail the task.
    blocks         Bool,
    result         LowCardinality(String),
    option         LowCardinality(String),
    score          Nullable(Float64),
    reason         String CODEC(ZSTD(1)),
    cited_steps    Array(UInt32),
    judge_model    LowCardinality(String),
    same_family    Bool,
    -- Empty where the model gave no answer, so that a failure is not cached.
    request_hash   String,
    cached         Bool,
    input_tokens   Int64,
    output_tokens  Int64,
    cost_usd       Nullable(Float64),
    INDEX request_filter request_hash TYPE bloom_filter(0.001) GRANULARITY 1
)
ENGINE = ReplacingMergeTree(judged_at)
ORDER BY (task_id, namespace, rule, rule_version)
SETTINGS index_granularity = 1024, fsync_after_insert = 1, fsync_part_directory = 1;

-- It names no task, so that deleting tasks does not refill the budget.
CREATE TABLE IF NOT EXISTS {db}.judge_spend
(
    day      Date,
    calls    Int64,
    tokens   Int64,
    cost_usd Float64
)
ENGINE = SummingMergeTree
ORDER BY day
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1;

-- Every label ever given. The latest of each reviewer counts.
CREATE TABLE IF NOT EXISTS {db}.label_log
(
    task_id               String,
    namespace             LowCardinality(String),
    rule                  LowCardinality(String),
    reviewer              String,
    labelled_at           DateTime64(9, 'UTC'),
    label                 LowCardinality(String),
    given_on_result       LowCardinality(String),
    given_on_rule_version LowCardinality(String),
    note                  String
)
ENGINE = ReplacingMergeTree
ORDER BY (task_id, namespace, rule, reviewer, labelled_at)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1;

-- An answer stands only while the revision and the rule are those it was given on.
CREATE OR REPLACE VIEW {db}.judge_results AS
SELECT
    t.namespace AS namespace, t.task_id AS task_id, t.agent AS agent, t.version AS version, t.started_at AS started_at,
    a.rule AS rule, a.rule_version AS rule_version, a.blocks AS blocks, a.result AS result, a.option AS option, a.score AS score,
    a.reason AS reason, a.cited_steps AS cited_steps, t.verdict AS rules_verdict,
    a.judge_model AS judge_model, a.same_family AS same_family, a.judged_at AS judged_at, a.cached AS cached,
    a.input_tokens AS input_tokens, a.output_tokens AS output_tokens, a.cost_usd AS cost_usd
FROM (
    SELECT namespace, task_id, agent, version, started_at, revision, verdict, ruling.rule AS rule, ruling.rule_version AS rule_version
    FROM {db}.revisions FINAL
    ARRAY JOIN ruling
    WHERE ruling.kind = 'judge' AND ruling.result = 'pending'
) AS t
JOIN (SELECT * FROM {db}.judge_answers FINAL) AS a USING (namespace, task_id, revision, rule, rule_version);

-- The join is by task, before the rules are expanded, since few tasks have an answer.
CREATE OR REPLACE VIEW {db}.verdicts AS
WITH if(ruling.result = 'pending', indexOf(answered, (ruling.rule, ruling.rule_version)), 0) AS answer
SELECT
    namespace, task_id, agent, version, started_at,
    ruling.rule AS rule, ruling.rule_version AS rule_version, ruling.severity AS severity,
    toLowCardinality(if(answer > 0, results[answer], ruling.result)) AS result,
    if(answer > 0, reasons[answer], ruling.reason) AS reason,
    ruling.kind AS kind, if(ruling.shadow, 'shadow', 'enforce') AS mode,
    if(answer > 0, scores[answer], ruling.score) AS score,
    ruling.class AS failure_class, ruling.errors AS errors
FROM {db}.revisions AS r FINAL
LEFT JOIN (
    SELECT namespace, task_id, revision, groupArray((rule, rule_version)) AS answered,
        groupArray(result) AS results, groupArray(reason) AS reasons, groupArray((score,)).1 AS scores
    FROM {db}.judge_answers FINAL GROUP BY namespace, task_id, revision
) AS a USING (namespace, task_id, revision)
ARRAY JOIN ruling;

-- tasks.verdict stays a function of the spans. This adds what the judge holds against a task.
CREATE OR REPLACE VIEW {db}.judged_tasks AS
SELECT
    namespace, task_id, agent, version, started_at, rules_verdict,
    multiIf(
        (namespace, task_id) IN (SELECT namespace, task_id FROM {db}.judge_results WHERE blocks AND result = 'fail'), 'fail',
        rules_verdict != 'pass', toString(rules_verdict),
        (namespace, task_id) IN (SELECT namespace, task_id FROM {db}.judge_results WHERE blocks AND result = 'unknown'), 'unknown',
        'pass') AS verdict
FROM (SELECT namespace, task_id, agent, version, started_at, verdict AS rules_verdict FROM {db}.tasks);

-- A label outlives its rule: result is then empty.
CREATE OR REPLACE VIEW {db}.labels AS
SELECT
    l.namespace AS namespace, l.task_id AS task_id, v.agent AS agent, v.version AS version, v.started_at AS started_at,
    l.rule AS rule, l.reviewer AS reviewer, l.label AS label, v.result AS result, toBool(l.label = v.result) AS agrees,
    v.rule_version AS rule_version, v.kind AS kind, l.given_on_result AS given_on_result, l.given_on_rule_version AS given_on_rule_version,
    l.note AS note, l.labelled_at AS labelled_at
FROM (SELECT * FROM {db}.label_log ORDER BY labelled_at DESC LIMIT 1 BY task_id, namespace, rule, reviewer) AS l
LEFT JOIN (SELECT * FROM {db}.verdicts WHERE task_id IN (SELECT task_id FROM {db}.label_log)) AS v USING (namespace, task_id, rule);

CREATE OR REPLACE VIEW {db}.reviewed_verdicts AS
SELECT
    namespace, task_id, agent, version, started_at, rule, result,
    mapFromArrays(groupArray(reviewer), groupArray(toString(label))) AS labels,
    count() AS reviewers, countIf(agrees) AS agreeing, toBool(uniqExact(label) > 1) AS disputed
FROM {db}.labels
GROUP BY namespace, task_id, agent, version, started_at, rule, result;

-- One row for each span or log record, as the trajectory package reads it.
-- Resends collapse on the sorting key.
CREATE TABLE IF NOT EXISTS {db}.records
(
    trace_id    FixedString(16),
    digest      UInt64,
    span_id     FixedString(8),
    is_log      Bool,
    namespace   LowCardinality(String),
    named_task  String,
    ingested_at DateTime('UTC'),
    data        String CODEC(ZSTD(1)),
    -- Nearly every trace that is looked up is new. This says so without reading rows.
    INDEX trace_filter trace_id TYPE bloom_filter(0.0001) GRANULARITY 1
)
ENGINE = ReplacingMergeTree
ORDER BY (trace_id, digest)
SETTINGS index_granularity = 1024, fsync_after_insert = 1, fsync_part_directory = 1;

-- One row for each revision of a task. Steps and verdicts are arrays, so a
-- revision replaces the last one whole. There are no partitions: a revision can
-- change every time that a task has.
CREATE TABLE IF NOT EXISTS {db}.revisions
(
    task_id               String,
    namespace             LowCardinality(String),
    revision              UInt64,
    stored_at             DateTime64(3, 'UTC'),
    -- False where the id names no task: its traces went to replaced_by, or show no agent yet.
    is_task               Bool,
    replaced_by_namespace LowCardinality(String),
    replaced_by           String,
    trace_ids             Array(String),
    record_count          UInt32,
    counted               Map(String, UInt32),

    agent                 LowCardinality(String),
    service               LowCardinality(String),
    version               LowCardinality(String),
    case_id               String,
    state                 LowCardinality(String),
    close_reason          LowCardinality(String),
    verdict               LowCardinality(String),
    outcome               LowCardinality(String),
    end_state             String CODEC(ZSTD(1)),
    started_at            DateTime64(9, 'UTC'),
    ended_at              DateTime64(9, 'UTC'),
    duration_seconds      Nullable(Float64),
    step_count            UInt32,
    tool_calls            UInt32,
    model_calls           Nullable(UInt32),
    input_tokens          Nullable(Int64),
    output_tokens         Nullable(Int64),
    tokens_incomplete     Bool,
    cost_usd              Nullable(Float64),
    tools                 Array(LowCardinality(String)),
    offered_tools         Array(LowCardinality(String)),
    dialects              Array(LowCardinality(String)),
    requests              Array(String) CODEC(ZSTD(1)),
    final_answer          String CODEC(ZSTD(1)),
    attributes            Map(String, String) CODEC(ZSTD(1)),
    gaps                  Map(String, String),

    step Nested(
        position           UInt32,
        turn               UInt32,
        kind               LowCardinality(String),
        name               LowCardinality(String),
        agent              LowCardinality(String),
        status             LowCardinality(String),
        approval           LowCardinality(String),
        approver           String,
        call_id            String,
        args               String,
        args_capture       LowCardinality(String),
        output             String,
        output_capture     LowCardinality(String),
        error              String,
        trace_id           String,
        span_id            String,
        started_at         DateTime64(9, 'UTC'),
        ended_at           DateTime64(9, 'UTC'),
        input_tokens       Nullable(Int64),
        output_tokens      Nullable(Int64),
        cache_read_tokens  Nullable(Int64),
        cache_write_tokens Nullable(Int64),
        cost_usd           Nullable(Float64),
        attributes         Map(String, String)
    ) CODEC(ZSTD(1)),
    ruling Nested(
        rule         LowCardinality(String),
        rule_version LowCardinality(String),
        severity     LowCardinality(String),
        result       LowCardinality(String),
        reason       String
    ),
    breach Nested(
        id       String,
        -- True for an attempt: a call that was stopped.
        stopped  Bool,
        rule     LowCardinality(String),
        severity LowCardinality(String),
        position UInt32,
        trace_id String,
        span_id  String,
        message  String,
        sentence String
    ),
    INDEX task_filter task_id TYPE bloom_filter(0.0001) GRANULARITY 1
)
ENGINE = ReplacingMergeTree(revision)
ORDER BY (task_id, namespace)
SETTINGS index_granularity = 512, fsync_after_insert = 1, fsync_part_directory = 1;

-- When each violation was first stored, by the collector's clock. It is kept
-- apart so that the views depend on the spans alone.
CREATE TABLE IF NOT EXISTS {db}.sightings
(
    violation_id String,
    seen_at      SimpleAggregateFunction(min, DateTime64(3, 'UTC'))
)
ENGINE = AggregatingMergeTree
ORDER BY violation_id
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1;

CREATE MATERIALIZED VIEW IF NOT EXISTS {db}.sightings_feed TO {db}.sightings AS
SELECT breach.id AS violation_id, stored_at AS seen_at
FROM {db}.revisions
ARRAY JOIN breach
WHERE NOT breach.stopped;

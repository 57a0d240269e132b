-- What each collector has written of each task. Revisions replace each other, so
-- where two collectors wrote at once, only this names all of the task's traces.
-- The embedded engine has one collector, which leaves both tables empty.
CREATE TABLE IF NOT EXISTS {db}.contributions
(
    -- A trace that is in no task stands under its own id.
    task           String,
    task_namespace LowCardinality(String),
    task_key       UInt64 DEFAULT sipHash64(task_namespace, task),
    collector      LowCardinality(String),
    written_at     DateTime64(6, 'UTC') DEFAULT now64(6, 'UTC'),
    open           Bool,
    trace_ids      Array(String),
    -- The traces that expected no more records.
    settled        Array(String),
    counted        Map(String, UInt32) CODEC(ZSTD(1)),
    INDEX task_filter task_key TYPE bloom_filter(0.0001) GRANULARITY 1
)
ENGINE = MergeTree
PARTITION BY toDate(written_at)
ORDER BY task_key
TTL toDate(written_at) + INTERVAL 3 DAY
SETTINGS index_granularity = 512, ttl_only_drop_parts = 1, fsync_after_insert = 1, fsync_part_directory = 1;

-- The latest sign of life of each collector process. All times are by the server's clock.
CREATE TABLE IF NOT EXISTS {db}.collectors
(
    id              String,
    -- The host and the folder where its journal was first used. A later process with the same has its spans.
    journal         String,
    started_at      DateTime64(6, 'UTC'),
    beat_at         DateTime64(6, 'UTC'),
    -- running, stopped (with all stored) or relieved (another has finished its tasks).
    state           LowCardinality(String),
    -- All that it acknowledged before this is in the store.
    stored_until    DateTime64(6, 'UTC'),
    -- Its contributions before these need nobody: those to open tasks, and those that it had not read back.
    held_since      DateTime64(6, 'UTC'),
    unchecked_since DateTime64(6, 'UTC')
)
ENGINE = ReplacingMergeTree(beat_at)
ORDER BY id
TTL toDate(beat_at) + INTERVAL 30 DAY;

-- The latest attempt at each task that could not be built, judged or stored. It
-- holds what a revision would, for the next attempt to find the task's records.
CREATE TABLE IF NOT EXISTS {db}.setbacks
(
    task_id         String,
    namespace       LowCardinality(String),
    revision        UInt64,
    stored_at       DateTime64(3, 'UTC'),
    stage           LowCardinality(String),
    error           String,
    trace_ids       Array(String),
    record_count    UInt32,
    counted         Map(String, UInt32),
    cut             Bool,
    retry_requested Bool
)
ENGINE = ReplacingMergeTree(stored_at)
ORDER BY (task_id, namespace)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1;

-- A setback stands until a later revision of its task is stored.
CREATE OR REPLACE VIEW {db}.set_aside_tasks AS
SELECT namespace, task_id, stage, error, stored_at AS set_aside_at, trace_ids, retry_requested
FROM {db}.setbacks AS setback FINAL
LEFT JOIN
(
    SELECT namespace, task_id, max((revision, stored_at)) AS latest
    FROM {db}.revisions
    WHERE task_id IN (SELECT task_id FROM {db}.setbacks)
    GROUP BY namespace, task_id
) AS stored USING (namespace, task_id)
WHERE (setback.revision, setback.stored_at) >= stored.latest;

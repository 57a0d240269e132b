-- What a purge or a round of retention is deleting, while it runs. The deletes
-- read their lists here, so a list of any length takes one pass over each table.
CREATE TABLE IF NOT EXISTS {db}.deletions
(
    batch     String,
    -- task, alias (an id that names no task), trace (in hex) or violation
    kind      LowCardinality(String),
    namespace String,
    id        String,
    listed_at DateTime('UTC') DEFAULT now()
)
ENGINE = MergeTree
PARTITION BY batch
ORDER BY (kind, id)
SETTINGS old_parts_lifetime = 0;

-- Merging about ten parts at a time, and not five, rewrites each row less often.
-- A part under 100 MB is one file, and not hundreds that each need an fsync.
ALTER TABLE {db}.records MODIFY SETTING merge_selector_base = 10, min_bytes_for_wide_part = 100000000;

ALTER TABLE {db}.revisions MODIFY SETTING merge_selector_base = 10, min_bytes_for_wide_part = 100000000;

-- Marks the series that an imported run created, which server/store/moved_in.c joins to the results that follow.

-- 0: no; 1: yes; 2: yes, and with no testbed of its own.
ALTER TABLE series ADD COLUMN moved_in BIGINT NOT NULL DEFAULT 0;
-- SQLite prefers a scan of the project to this index unless it holds every column that is asked for.
CREATE INDEX series_moved_in ON series (project_id, benchmark, moved_in) WHERE moved_in > 0;

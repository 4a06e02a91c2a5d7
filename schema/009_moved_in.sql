-- Marks the series that an imported run created, which server/store/moved_in.c joins to the results that follow.

-- 0: no; 1: yes; 2: yes, and with no testbed of its own.
ALTER TABLE series ADD COLUMN moved_in BIGINT NOT NULL DEFAULT 0;
CREATE INDEX series_moved_in ON series (project_id, benchmark) WHERE moved_in > 0;

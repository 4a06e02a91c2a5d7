-- The activity log: who changed what, and when.

-- Counts the ids of what belongs to no project.
ALTER TABLE installation ADD COLUMN last_id BIGINT NOT NULL DEFAULT 0;

CREATE TABLE activity (
    project_id BIGINT NOT NULL, -- 0 for the server's own log
    id BIGINT NOT NULL,
    origin TEXT NOT NULL, -- random; it travels in exports, so that no import adds an entry twice
    time BIGINT NOT NULL,
    action TEXT NOT NULL,
    about_access BIGINT NOT NULL,
    imported BIGINT NOT NULL,
    who TEXT NOT NULL, -- this and the next three are as they were at the time
    email TEXT,
    subject TEXT,
    token_name TEXT,
    benchmark TEXT,
    change_id BIGINT,
    run_id BIGINT,
    state_before TEXT, -- JSON; NULL for something new
    state_after TEXT,  -- JSON; NULL for something removed
    PRIMARY KEY (project_id, id)
);
CREATE UNIQUE INDEX activity_by_origin ON activity (project_id, origin);
CREATE INDEX activity_by_time ON activity (project_id, time, id);
CREATE INDEX activity_by_change ON activity (project_id, change_id) WHERE change_id IS NOT NULL;
CREATE INDEX activity_by_run ON activity (project_id, run_id) WHERE run_id IS NOT NULL;
CREATE INDEX activity_by_benchmark ON activity (project_id, benchmark) WHERE benchmark IS NOT NULL;

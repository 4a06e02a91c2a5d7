-- Projects, series, runs and their samples.
--
-- One text serves SQLite and PostgreSQL. A table marked /* clustered */ is stored in key order where the database can
-- do that. Times are milliseconds since 1970, and flags are 0 or 1. Every key leads with the project.

CREATE TABLE installation (
    last_project BIGINT NOT NULL -- a deleted project's id is never used again
);
INSERT INTO installation VALUES (0);

CREATE TABLE projects (
    id BIGINT NOT NULL PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    default_branch TEXT,   -- NULL until a run or the admin sets it; "main" is used meanwhile
    tracked_branches TEXT, -- glob patterns, one a line
    repository_url TEXT,
    public_read BIGINT NOT NULL DEFAULT 0,
    last_id BIGINT NOT NULL,               -- everything in the project takes its id from this counter
    revision BIGINT NOT NULL DEFAULT 0,    -- rises with every write
    series_epoch BIGINT NOT NULL DEFAULT 0 -- rises when a name may lead to another series than before
) /* clustered */;

CREATE TABLE branches (
    project_id BIGINT NOT NULL,
    name TEXT NOT NULL,
    id BIGINT NOT NULL,
    last_run BIGINT NOT NULL, -- the time of its newest run
    PRIMARY KEY (project_id, name)
) /* clustered */;
CREATE UNIQUE INDEX branches_by_id ON branches (project_id, id);

CREATE TABLE commits (
    project_id BIGINT NOT NULL,
    hash TEXT NOT NULL,
    parent TEXT,     -- the first parent, where known
    position BIGINT, -- NULL until measured; then near its time in microseconds, but always above its ancestors'
    PRIMARY KEY (project_id, hash)
) /* clustered */;
CREATE INDEX commits_by_parent ON commits (project_id, parent, position);

CREATE TABLE series (
    project_id BIGINT NOT NULL,
    id BIGINT NOT NULL,
    benchmark TEXT NOT NULL,
    variant BYTEA NOT NULL, -- a hash of the columns from params to cores
    params TEXT NOT NULL,   -- JSON, sorted by name
    metric TEXT NOT NULL,
    unit TEXT NOT NULL,
    version TEXT,
    testbed TEXT NOT NULL,
    cpu TEXT,
    arch TEXT,
    cores BIGINT NOT NULL, -- 0 where unknown
    group_name TEXT,
    tags TEXT NOT NULL, -- JSON
    higher_is_better BIGINT NOT NULL,
    archived BIGINT NOT NULL DEFAULT 0,
    merged_into BIGINT, -- the live series that took over its points
    -- Whether an imported run created it: 0 no; 1 yes; 2 yes, and with no testbed of its own. See store/moved_in.c.
    moved_in BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (project_id, id)
) /* clustered */;
CREATE UNIQUE INDEX series_by_name ON series (project_id, benchmark, variant) WHERE merged_into IS NULL;
-- SQLite prefers a scan of the project to this index unless it holds every column that is asked for.
CREATE INDEX series_moved_in ON series (project_id, benchmark, moved_in) WHERE moved_in > 0;

-- A result that arrives under an old name lands in the benchmark's series.
CREATE TABLE benchmark_aliases (
    project_id BIGINT NOT NULL,
    alias TEXT NOT NULL,
    benchmark TEXT NOT NULL, -- never itself an alias
    PRIMARY KEY (project_id, alias)
) /* clustered */;

-- Narrow, since a history looks up one row for each point.
CREATE TABLE runs (
    project_id BIGINT NOT NULL,
    id BIGINT NOT NULL, -- its results have the ids that follow
    commit_hash TEXT,
    surroundings BIGINT NOT NULL, -- a hash of what it was measured in
    imported BIGINT NOT NULL,
    branch_id BIGINT NOT NULL,
    position BIGINT NOT NULL, -- its commit's, else its time in microseconds
    time BIGINT NOT NULL,
    testbed TEXT NOT NULL,
    result_count BIGINT NOT NULL,
    excluded TEXT, -- the reason; an excluded run has no points
    PRIMARY KEY (project_id, id)
) /* clustered */;
CREATE INDEX runs_by_commit ON runs (project_id, commit_hash) WHERE commit_hash IS NOT NULL;
CREATE INDEX runs_by_testbed ON runs (project_id, testbed, id);
CREATE INDEX runs_by_branch ON runs (project_id, branch_id, position, time, id);

CREATE TABLE run_headers (
    project_id BIGINT NOT NULL,
    id BIGINT NOT NULL,
    run_key TEXT,
    digest BYTEA,         -- of the content that was posted under the key
    header TEXT NOT NULL, -- the run document without results and ancestors
    PRIMARY KEY (project_id, id)
);
CREATE UNIQUE INDEX run_headers_by_key ON run_headers (project_id, run_key) WHERE run_key IS NOT NULL;

-- The samples: a stretch of one run's results in each row. server/store/chunk.h gives the format.
CREATE TABLE chunks (
    project_id BIGINT NOT NULL,
    id BIGINT NOT NULL, -- of its first result
    run_id BIGINT NOT NULL,
    result_count BIGINT NOT NULL,
    series BYTEA NOT NULL, -- each result's series, packed; 0 for a deleted result
    data BYTEA NOT NULL,
    PRIMARY KEY (project_id, id)
);

-- The rest can be rebuilt from the tables above.

-- Each result's summary, in history order.
CREATE TABLE points (
    project_id BIGINT NOT NULL,
    series_id BIGINT NOT NULL,
    branch_id BIGINT NOT NULL,
    position BIGINT NOT NULL,
    time BIGINT NOT NULL,
    result_id BIGINT NOT NULL,
    run_id BIGINT NOT NULL,
    summary BYTEA NOT NULL,
    PRIMARY KEY (project_id, series_id, branch_id, position, time, result_id)
) /* clustered */;

-- New points wait here in arrival order, so that a post writes a page or two and not one for each series.
CREATE TABLE fresh_points (
    project_id BIGINT NOT NULL,
    series_id BIGINT NOT NULL,
    branch_id BIGINT NOT NULL,
    position BIGINT NOT NULL,
    time BIGINT NOT NULL,
    result_id BIGINT NOT NULL,
    run_id BIGINT NOT NULL,
    summary BYTEA NOT NULL
);

CREATE VIEW all_points AS SELECT * FROM points UNION ALL SELECT * FROM fresh_points;

-- Stretches of history that have changed since they were last analysed.
CREATE TABLE stale (
    project_id BIGINT NOT NULL,
    id BIGINT NOT NULL,
    branch_id BIGINT NOT NULL,
    low BIGINT NOT NULL, -- positions, both included
    high BIGINT NOT NULL,
    run_id BIGINT, -- set when the cause is the arrival of this run
    series_count BIGINT NOT NULL,
    series BYTEA NOT NULL,
    PRIMARY KEY (project_id, id)
) /* clustered */;

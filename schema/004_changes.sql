-- What analysis finds in history, what people say about it, and what they are told.

CREATE TABLE analysis_turns (
    project_id BIGINT NOT NULL PRIMARY KEY,
    turn BIGINT NOT NULL -- rises with each write of findings; findings computed at an older turn are not written
) /* clustered */;

CREATE TABLE benchmark_settings (
    project_id BIGINT NOT NULL,
    benchmark TEXT NOT NULL,
    muted BIGINT NOT NULL,
    smallest_change DOUBLE PRECISION NOT NULL, -- a share; 0 for the default
    PRIMARY KEY (project_id, benchmark)
) /* clustered */;

-- How each series stands on each branch. It can be rebuilt from the points.
CREATE TABLE standings (
    project_id BIGINT NOT NULL,
    branch_id BIGINT NOT NULL,
    series_id BIGINT NOT NULL,
    position BIGINT NOT NULL, -- this and the next three are the newest point's
    time BIGINT NOT NULL,
    result_id BIGINT NOT NULL,
    summary BYTEA NOT NULL,
    spark TEXT NOT NULL, -- JSON
    noise DOUBLE PRECISION,
    step_before DOUBLE PRECISION, -- of the latest change
    step_after DOUBLE PRECISION,
    creep_ratio DOUBLE PRECISION,
    creep_commit TEXT,
    creep_points BIGINT NOT NULL,
    error TEXT,
    missed_budget TEXT,          -- JSON
    budget_told BIGINT NOT NULL, -- a miss was told, and the budget has not been met since
    patience BIGINT NOT NULL,    -- how long other runs may go by without this series; 0 when it has no rhythm
    due BIGINT NOT NULL,         -- for a series on a schedule, when it counts as silent; else 0
    imported BIGINT NOT NULL,
    PRIMARY KEY (project_id, branch_id, series_id)
) /* clustered */;

CREATE TABLE changes (
    project_id BIGINT NOT NULL,
    id BIGINT NOT NULL,
    group_id BIGINT NOT NULL, -- shared by the series of other CPU models that saw the same change
    series_id BIGINT NOT NULL,
    branch_id BIGINT NOT NULL,
    statistic BIGINT NOT NULL, -- 0, 1, 2 for p50, p95, p99
    position BIGINT NOT NULL,  -- this and the next three are of the first point at the new level
    time BIGINT NOT NULL,
    result_id BIGINT NOT NULL,
    commit_hash TEXT,
    previous_result BIGINT NOT NULL,
    previous_commit TEXT,
    near_low BIGINT NOT NULL, -- the positions between which it may really lie
    near_high BIGINT NOT NULL,
    level_before DOUBLE PRECISION NOT NULL,
    level_after DOUBLE PRECISION NOT NULL,
    unmeasured BIGINT NOT NULL, -- commits between the two points; -1 when not known
    differences TEXT NOT NULL,  -- JSON
    picture TEXT NOT NULL,      -- JSON
    visible BIGINT NOT NULL,    -- 0 for one not confirmed, or withdrawn: kept so that it is never told twice
    told BIGINT NOT NULL,
    came_back BIGINT NOT NULL, -- a regression that later changes undid
    state TEXT,                -- NULL until somebody sets it: then "fixed" if it came back, else "open"
    note TEXT,
    link TEXT,
    PRIMARY KEY (project_id, id)
);
CREATE INDEX changes_by_series ON changes (project_id, series_id, branch_id);
CREATE INDEX changes_by_place ON changes (project_id, branch_id, position, id);
CREATE INDEX changes_by_group ON changes (project_id, group_id);

CREATE TABLE alerts (
    project_id BIGINT NOT NULL,
    id BIGINT NOT NULL,
    alert_key TEXT NOT NULL,
    kind TEXT NOT NULL,
    title TEXT NOT NULL,
    body TEXT NOT NULL,
    path TEXT NOT NULL,
    detail TEXT NOT NULL, -- JSON
    occasion TEXT NOT NULL,
    time BIGINT NOT NULL,
    PRIMARY KEY (project_id, id)
);
CREATE UNIQUE INDEX alerts_by_key ON alerts (project_id, alert_key);

-- Tokens, browser sessions and housekeeping. No secret is stored: only its hash, found by the first bytes of that hash.

-- Random, and set at first start. It tells this installation's cookie and exports from those of others.
ALTER TABLE installation ADD COLUMN name TEXT;

CREATE TABLE tokens (
    selector BIGINT NOT NULL PRIMARY KEY,
    hash BYTEA NOT NULL,
    project_id BIGINT NOT NULL, -- 0 for the admin's
    id BIGINT NOT NULL UNIQUE,  -- below 0 for the admin's
    name TEXT NOT NULL,
    can_write BIGINT NOT NULL,
    created BIGINT NOT NULL,
    expires BIGINT
) /* clustered */;
CREATE INDEX tokens_by_project ON tokens (project_id, id);

-- A session acts for a token, and ends with it.
CREATE TABLE sessions (
    selector BIGINT NOT NULL PRIMARY KEY,
    hash BYTEA NOT NULL,
    project_id BIGINT NOT NULL, -- its token's
    token_id BIGINT NOT NULL,
    is_code BIGINT NOT NULL, -- a sign-in code, which is good only for one exchange for a session
    expires BIGINT NOT NULL
) /* clustered */;
CREATE INDEX sessions_by_token ON sessions (token_id, expires);

CREATE TABLE retention (
    project_id BIGINT NOT NULL PRIMARY KEY,
    branch_days BIGINT NOT NULL, -- 0 is for ever
    sample_days BIGINT NOT NULL,
    next_sweep BIGINT NOT NULL
) /* clustered */;

-- The runs whose samples retention has dropped.
CREATE TABLE thinned_runs (
    project_id BIGINT NOT NULL,
    id BIGINT NOT NULL,
    PRIMARY KEY (project_id, id)
) /* clustered */;

CREATE INDEX runs_excluded ON runs (project_id, id) WHERE excluded IS NOT NULL;

-- Where each run that came from an export was first stored, so that no import adds it again.
CREATE TABLE run_origins (
    project_id BIGINT NOT NULL,
    id BIGINT NOT NULL,
    origin TEXT NOT NULL,
    PRIMARY KEY (project_id, id)
) /* clustered */;
CREATE UNIQUE INDEX run_origins_by_origin ON run_origins (project_id, origin);

-- Projects that are gone, and whose larger tables are still being emptied.
CREATE TABLE deleted_projects (
    id BIGINT NOT NULL PRIMARY KEY
) /* clustered */;

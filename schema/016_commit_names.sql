-- What people call commits: their subjects and tags. server/store/history/commit_names.c keeps these.

-- Of commits that have runs.
CREATE TABLE subjects (
    project_id BIGINT NOT NULL,
    hash TEXT NOT NULL,
    subject TEXT NOT NULL,
    folded TEXT NOT NULL,        -- without letter case, which the two databases ignore differently
    time BIGINT NOT NULL,        -- of the run that told it
    provisional BIGINT NOT NULL, -- a pull request or a fork told it, so any other run's word replaces it
    PRIMARY KEY (project_id, hash)
) /* clustered */;

CREATE TABLE tags (
    project_id BIGINT NOT NULL,
    name TEXT NOT NULL,
    hash TEXT NOT NULL, -- of a row of `commits`
    PRIMARY KEY (project_id, name)
) /* clustered */;
CREATE INDEX tags_by_commit ON tags (project_id, hash, name);

ALTER TABLE projects ADD COLUMN public_subjects BIGINT NOT NULL DEFAULT 0;

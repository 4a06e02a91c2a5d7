-- Which results are a commit's past. server/store/intake/ keeps these columns.

-- Who set the default branch: 0 nobody, so it is a guess; 1 a run; 2 the admin; 3 not known yet.
ALTER TABLE projects ADD COLUMN default_source BIGINT NOT NULL DEFAULT 0;
ALTER TABLE projects ADD COLUMN former_default_branch TEXT; -- its name before the last rename that was followed
ALTER TABLE projects ADD COLUMN needs_review BIGINT NOT NULL DEFAULT 0; -- see server/store/intake/review.h
UPDATE projects SET needs_review = 1, default_source = CASE WHEN default_branch IS NULL THEN 0 ELSE 3 END;

ALTER TABLE branches ADD COLUMN tip TEXT; -- of a tracked branch: the commit whose line it holds

-- Only pull requests or forks have told of it, so any other run's word replaces theirs.
ALTER TABLE commits ADD COLUMN provisional BIGINT NOT NULL DEFAULT 0;
ALTER TABLE commits ADD COLUMN merged_by TEXT; -- a descendant whose first parents do not lead to it
DROP INDEX commits_by_parent;
CREATE INDEX commits_by_parent ON commits (project_id, parent, position, provisional);

ALTER TABLE series ADD COLUMN provisional BIGINT NOT NULL DEFAULT 0; -- no tracked branch has measured it yet
CREATE INDEX series_by_heir ON series (project_id, merged_into) WHERE merged_into IS NOT NULL;

ALTER TABLE runs ADD COLUMN runtime TEXT; -- these two without patch releases
ALTER TABLE runs ADD COLUMN operating_system TEXT;

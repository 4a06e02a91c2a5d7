-- Finds a pull request's runs, whichever branch they are on. Their headers say what it accepts; older runs say nothing.

ALTER TABLE runs ADD COLUMN pull_request TEXT;
CREATE INDEX runs_by_pull_request ON runs (project_id, pull_request, id) WHERE pull_request IS NOT NULL;

-- Branches that retention must leave alone, and imports that have not reached their last line.

-- Branches that were once the default or tracked.
CREATE TABLE protected_branches (
    project_id BIGINT NOT NULL,
    name TEXT NOT NULL,
    released BIGINT NOT NULL, -- the row outlives a release, so that no import undoes it
    PRIMARY KEY (project_id, name)
) /* clustered */;

-- What can be told of the past: every project began with "main" as its default, only a tracked branch gets changes, and
-- a run may name the default. Also, a pattern with a comma or a space is now read as several, and no longer matches a
-- name that has one.
INSERT INTO protected_branches (project_id, name, released)
SELECT id, 'main', 0 FROM projects
UNION
SELECT b.project_id, b.name, 0 FROM branches b JOIN projects p ON p.id = b.project_id
WHERE EXISTS (SELECT 1 FROM changes c WHERE c.project_id = b.project_id AND c.branch_id = b.id)
   OR EXISTS (SELECT 1 FROM runs r CROSS JOIN run_headers h
              WHERE r.project_id = b.project_id AND r.branch_id = b.id AND h.project_id = b.project_id AND h.id = r.id
              AND h.header LIKE '%"default_branch":"' || b.name || '"%')
   OR (b.name LIKE '%,%' AND p.tracked_branches LIKE '%,%')
   OR (b.name LIKE '% %' AND p.tracked_branches LIKE '% %');

-- What one batch of an import has to know of those before it. server/store/admin/imports.h describes the columns.
CREATE TABLE imports (
    project_id BIGINT NOT NULL PRIMARY KEY,
    id BIGINT NOT NULL,
    kind BIGINT NOT NULL,
    default_branch TEXT NOT NULL,
    tracked_branches TEXT NOT NULL
) /* clustered */;

-- Lines that wait for the end of the import, when it is known whether they may be applied.
CREATE TABLE held_lines (
    project_id BIGINT NOT NULL,
    id BIGINT NOT NULL,
    line TEXT NOT NULL,
    PRIMARY KEY (project_id, id)
);

ALTER TABLE run_origins ADD COLUMN import_id BIGINT; -- of the import that brought the run, until that has ended

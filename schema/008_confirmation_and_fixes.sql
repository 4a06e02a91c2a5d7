-- Changes that one run announced, and claims of a fix that later results can refute.

-- 0 while a change rests on the alert for a single run, and no step has been found at it.
ALTER TABLE changes ADD COLUMN confirmed BIGINT NOT NULL DEFAULT 1;

-- For a change that somebody marked as fixed, an id of that moment: results with higher ids arrived since. Else 0.
ALTER TABLE changes ADD COLUMN marked_fixed BIGINT NOT NULL DEFAULT 0;
UPDATE changes SET marked_fixed = COALESCE((SELECT p.last_id FROM projects p WHERE p.id = changes.project_id), 0)
WHERE state = 'fixed';

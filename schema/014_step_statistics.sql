-- Which statistic a series' latest change was in, numbered as in `changes`.
ALTER TABLE standings ADD COLUMN step_statistic BIGINT NOT NULL DEFAULT 0;
UPDATE standings SET step_statistic = COALESCE((
    SELECT min(c.statistic) FROM changes c
    WHERE c.project_id = standings.project_id AND c.series_id = standings.series_id AND c.branch_id = standings.branch_id
    AND c.level_before = standings.step_before AND c.level_after = standings.step_after), 0)
WHERE step_after IS NOT NULL;

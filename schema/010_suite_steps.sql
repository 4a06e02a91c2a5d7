-- Steps that a whole suite took. Each benchmark that took one has a row in `changes`, whose group_id is the step's id.

CREATE TABLE suite_steps (
    project_id BIGINT NOT NULL,
    id BIGINT NOT NULL,
    branch_id BIGINT NOT NULL,
    testbed TEXT NOT NULL,
    metric TEXT NOT NULL,
    unit TEXT NOT NULL,
    near_low BIGINT NOT NULL, -- the positions between which it may really lie
    near_high BIGINT NOT NULL,
    ratio DOUBLE PRECISION NOT NULL, -- the suite's level after over that before
    to_announce BIGINT NOT NULL,     -- a change that asks for an alert once all the others are saved; else 0
    PRIMARY KEY (project_id, id)
) /* clustered */;
CREATE INDEX suite_steps_by_place ON suite_steps (project_id, branch_id, near_high);

-- A group can be large, so its first member must be found without reading the rest.
DROP INDEX changes_by_group;
CREATE INDEX changes_by_group ON changes (project_id, group_id, came_back, position, id);

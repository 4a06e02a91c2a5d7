-- Budgets that are set on the server. A result may carry one of its own as well.

CREATE TABLE budgets (
    project_id BIGINT NOT NULL,
    id BIGINT NOT NULL,
    benchmark TEXT NOT NULL, -- a name or a glob pattern
    metric TEXT NOT NULL,
    percentile DOUBLE PRECISION NOT NULL,
    call_limit DOUBLE PRECISION NOT NULL, -- in the series' unit; 0 when fps is set
    fps DOUBLE PRECISION NOT NULL,        -- 0 when call_limit is set
    PRIMARY KEY (project_id, id)
) /* clustered */;

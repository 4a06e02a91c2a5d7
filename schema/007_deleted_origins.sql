-- Imported runs that have been deleted since. An export that holds one has been here before.
CREATE TABLE deleted_origins (
    project_id BIGINT NOT NULL,
    origin TEXT NOT NULL,
    PRIMARY KEY (project_id, origin)
) /* clustered */;

-- People who sign in through an OpenID Connect provider, roles, and tokens that belong to no one project.

CREATE TABLE people (
    id BIGINT NOT NULL PRIMARY KEY,
    issuer TEXT NOT NULL,
    subject TEXT NOT NULL,
    name TEXT NOT NULL,        -- this and the rest are as of the last sign-in
    email TEXT,                -- only a verified one
    group_names TEXT NOT NULL, -- a JSON array
    signed_in BIGINT NOT NULL
);
CREATE UNIQUE INDEX people_by_subject ON people (issuer, subject);

CREATE TABLE roles (
    project_id BIGINT NOT NULL, -- 0 for every project
    id BIGINT NOT NULL,
    kind BIGINT NOT NULL,  -- 0, 1, 2 for a person, a group, a token
    holder TEXT NOT NULL,  -- the person's or the token's id, or the group's name
    level BIGINT NOT NULL, -- 2, 3, 4 for read, write, admin
    PRIMARY KEY (project_id, id)
) /* clustered */;
CREATE UNIQUE INDEX roles_by_holder ON roles (kind, holder, project_id);

-- A token with project_id -1 opens what its own roles do, or its person's, up to its scope. Each person also has one
-- with an empty name, whose secret nobody is told: the sessions that they begin at the provider act for it.
ALTER TABLE tokens ADD COLUMN person_id BIGINT;
ALTER TABLE tokens ADD COLUMN can_admin BIGINT NOT NULL DEFAULT 0;

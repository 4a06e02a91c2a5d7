-- Results' profiles. They lie apart from the samples, so that reading a result or a history never reads one.

CREATE TABLE profiles (
    project_id BIGINT NOT NULL,
    id BIGINT NOT NULL, -- its result's
    unit TEXT NOT NULL,
    typical_bytes BIGINT NOT NULL,
    tail_bytes BIGINT NOT NULL, -- 0 where slow calls were not told apart
    stacks BYTEA NOT NULL,      -- the folded text of typical calls and then of slow ones, as one zlib stream
    PRIMARY KEY (project_id, id)
);

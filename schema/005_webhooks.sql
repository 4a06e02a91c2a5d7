-- Webhooks, and the messages that wait for them.

CREATE TABLE webhooks (
    project_id BIGINT NOT NULL,
    id BIGINT NOT NULL,
    url TEXT NOT NULL,
    format BIGINT NOT NULL, -- 0 for JSON, 1 for Slack's form
    secret TEXT NOT NULL,   -- kept whole, since it signs
    last_alert BIGINT NOT NULL,  -- alerts up to this id have been put into messages, or are older than the webhook
    paced_until BIGINT NOT NULL, -- moves on with each gathering of alerts; far ahead of the clock, it delays the next
    busy_until BIGINT NOT NULL,  -- nobody sends before then: one server's lease, or a rest after a failure
    dropped BIGINT NOT NULL,     -- messages that ran out of tries or of room
    last_time BIGINT,            -- this and the next two are of the latest try
    last_status BIGINT,
    last_error TEXT,
    PRIMARY KEY (project_id, id)
);

CREATE TABLE deliveries (
    project_id BIGINT NOT NULL,
    webhook_id BIGINT NOT NULL,
    id BIGINT NOT NULL,
    tries BIGINT NOT NULL,
    due BIGINT NOT NULL,
    message_id TEXT NOT NULL, -- what the receiver knows it by, on every try
    body TEXT NOT NULL,
    PRIMARY KEY (project_id, webhook_id, id)
);
CREATE INDEX deliveries_by_due ON deliveries (project_id, webhook_id, due);

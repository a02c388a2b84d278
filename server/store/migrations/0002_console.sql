-- The published bundle's id.
ALTER TABLE projects ADD COLUMN model TEXT;
-- Raised when annotations are deleted or right answers change, so that whatever was counted from them is counted again.
ALTER TABLE projects ADD COLUMN erasures BIGINT NOT NULL DEFAULT 0;
ALTER TABLE workers ADD COLUMN excluded BIGINT NOT NULL DEFAULT 0;
-- How the worker was last told that the batch had ended, and the code that they were shown.
ALTER TABLE batches ADD COLUMN outcome TEXT;
ALTER TABLE batches ADD COLUMN code TEXT;

-- The owner's ruling on an item's label.
CREATE TABLE settlements (
    project BIGINT NOT NULL,
    position BIGINT NOT NULL,
    label TEXT NOT NULL,
    PRIMARY KEY (project, position),
    FOREIGN KEY (project, position) REFERENCES items (project, position)
);

CREATE TABLE jobs (
    id TEXT PRIMARY KEY,
    project BIGINT NOT NULL REFERENCES projects (id),
    kind TEXT NOT NULL,
    request TEXT NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('queued', 'running', 'done', 'failed', 'cancelled')),
    -- Raised by each server that takes the job up. One that has lost it can write nothing more.
    attempt BIGINT NOT NULL DEFAULT 0,
    heartbeat_at BIGINT NOT NULL DEFAULT 0,
    created_at BIGINT NOT NULL,
    progress TEXT NOT NULL,
    result TEXT,
    error TEXT,
    -- The id of the bundle that it made.
    model TEXT
);
CREATE INDEX jobs_of_project ON jobs (project, created_at);
CREATE INDEX jobs_by_state ON jobs (state, created_at);

-- A job's file, in parts, so that none is ever held whole.
CREATE TABLE job_files (
    job TEXT NOT NULL REFERENCES jobs (id),
    part BIGINT NOT NULL,
    bytes BYTEA NOT NULL,
    PRIMARY KEY (job, part)
);

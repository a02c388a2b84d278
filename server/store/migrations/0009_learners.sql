-- A model can choose the texts, another model's labels are kept as proposals, and the owner can review either's answers.

-- The turns below 0 now have the meanings that `order.rs` gives them.
DELETE FROM cursors WHERE turn = -1;
UPDATE items SET turn = -1125899906842627 WHERE turn = -1;
CREATE INDEX items_put_first ON items (project, turn) WHERE turn < 0;

-- As in the settings, so that a server can find these projects.
ALTER TABLE projects ADD COLUMN is_model_order BIGINT NOT NULL DEFAULT 0;

-- The project's change in which the owner gave it in sight of a machine's answer. It then has highlights, and enters no figure.
ALTER TABLE settlements ADD COLUMN reviewed_in BIGINT;

-- Another model's answer to one question on an item.
CREATE TABLE proposals (
    project BIGINT NOT NULL,
    position BIGINT NOT NULL,
    question TEXT NOT NULL,
    proposer TEXT NOT NULL,
    -- As in `annotations`.
    choices TEXT NOT NULL,
    -- In millionths, or -1 if it came with none.
    confidence BIGINT NOT NULL,
    -- The project's change in which it was last written.
    change BIGINT NOT NULL,
    PRIMARY KEY (project, position, question, proposer),
    FOREIGN KEY (project, position) REFERENCES items (project, position) ON DELETE CASCADE
);
CREATE INDEX proposals_by_confidence ON proposals (project, proposer, question, confidence, position);

-- Which server runs a project's model, and how far that has come.
CREATE TABLE learners (
    project BIGINT PRIMARY KEY REFERENCES projects (id) ON DELETE CASCADE,
    holder TEXT NOT NULL,
    -- No other server takes it up before then.
    held_until BIGINT NOT NULL,
    -- The project's change when it last stopped. It is wanted again after a later one.
    seen_change BIGINT NOT NULL DEFAULT 0,
    -- -1 while it is starting.
    ranked BIGINT NOT NULL DEFAULT -1,
    texts_read BIGINT NOT NULL DEFAULT 0,
    learnt BIGINT NOT NULL DEFAULT 0,
    error TEXT
);

-- What any replica asks of that server. A row lasts some seconds.
CREATE TABLE learner_requests (
    id TEXT PRIMARY KEY,
    project BIGINT NOT NULL REFERENCES projects (id) ON DELETE CASCADE,
    created_at BIGINT NOT NULL,
    request TEXT NOT NULL,
    reply TEXT
);

-- A token may be a team member's. SQLite cannot change a CHECK, so the table is made again.
CREATE TABLE tokens_with_roles (
    hash TEXT PRIMARY KEY,
    kind TEXT NOT NULL CHECK (kind IN ('owner', 'reviewer', 'viewer', 'predictor', 'invite', 'worker')),
    project BIGINT REFERENCES projects (id),
    batch TEXT REFERENCES batches (id),
    guest BIGINT NOT NULL DEFAULT 0,
    declined BIGINT NOT NULL DEFAULT 0,
    -- A member's.
    name TEXT
);
INSERT INTO tokens_with_roles (hash, kind, project, batch, guest, declined)
    SELECT hash, kind, project, batch, guest, declined FROM tokens;
DROP TABLE tokens;
ALTER TABLE tokens_with_roles RENAME TO tokens;
CREATE INDEX tokens_of_batch ON tokens (batch);
CREATE UNIQUE INDEX tokens_of_team ON tokens (project, name) WHERE name IS NOT NULL;

-- What workers' pseudonyms are made with.
ALTER TABLE projects ADD COLUMN team_secret TEXT;

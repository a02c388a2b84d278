-- For SQLite and PostgreSQL alike: the program makes every key, a flag is 0 or 1, a time is
-- milliseconds since 1970, and JSON is text.

CREATE TABLE projects (
    id BIGINT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    settings TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    -- Raised by every transaction that writes to the project, which is how it takes its lock.
    change BIGINT NOT NULL DEFAULT 0,
    work_items BIGINT NOT NULL DEFAULT 0,
    gold_items BIGINT NOT NULL DEFAULT 0
);

CREATE TABLE items (
    project BIGINT NOT NULL REFERENCES projects (id),
    position BIGINT NOT NULL,
    name TEXT NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('work', 'gold', 'practice')),
    -- Its annotations, and the leases that are held on it.
    taken BIGINT NOT NULL DEFAULT 0,
    -- The right answer of a gold or practice item.
    answer TEXT,
    text TEXT NOT NULL,
    PRIMARY KEY (project, position),
    UNIQUE (project, name)
);
CREATE INDEX items_to_hand_out ON items (project, kind, taken DESC, position);

CREATE TABLE workers (
    project BIGINT NOT NULL REFERENCES projects (id),
    -- The name, without regard to letter case or Unicode form.
    worker TEXT NOT NULL,
    name TEXT NOT NULL,
    revoked BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (project, worker)
);

-- One person's submission on a crowd platform.
CREATE TABLE batches (
    id TEXT PRIMARY KEY,
    project BIGINT NOT NULL,
    worker TEXT NOT NULL,
    session TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    consent BIGINT,
    consent_at BIGINT,
    UNIQUE (project, worker, session),
    FOREIGN KEY (project, worker) REFERENCES workers (project, worker)
);

CREATE TABLE tokens (
    hash TEXT PRIMARY KEY,
    kind TEXT NOT NULL CHECK (kind IN ('owner', 'invite', 'worker')),
    project BIGINT REFERENCES projects (id),
    batch TEXT REFERENCES batches (id)
);
CREATE INDEX tokens_of_batch ON tokens (batch);

CREATE TABLE leases (
    id TEXT PRIMARY KEY,
    project BIGINT NOT NULL,
    position BIGINT NOT NULL,
    worker TEXT NOT NULL,
    batch TEXT NOT NULL REFERENCES batches (id),
    number BIGINT NOT NULL,
    gold BIGINT NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('held', 'expired', 'answered', 'skipped')),
    issued_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    attention TEXT NOT NULL,
    model TEXT,
    skip_reason TEXT,
    UNIQUE (project, position, worker),
    FOREIGN KEY (project, position) REFERENCES items (project, position)
);
CREATE INDEX leases_of_batch ON leases (batch, state, gold);
CREATE INDEX leases_held ON leases (project, expires_at) WHERE state = 'held';

CREATE TABLE annotations (
    project BIGINT NOT NULL,
    position BIGINT NOT NULL,
    worker TEXT NOT NULL,
    label TEXT NOT NULL,
    -- A list of spans, or JSON's null for an imported label that came without any.
    rationales TEXT NOT NULL,
    milliseconds BIGINT,
    attention TEXT,
    model TEXT,
    late BIGINT NOT NULL,
    revision BIGINT NOT NULL DEFAULT 0,
    created_at BIGINT NOT NULL,
    -- The project's change in which it was last written.
    change BIGINT NOT NULL,
    PRIMARY KEY (project, position, worker),
    FOREIGN KEY (project, position) REFERENCES items (project, position),
    FOREIGN KEY (project, worker) REFERENCES workers (project, worker)
);
CREATE INDEX annotations_by_change ON annotations (project, change, position);
CREATE INDEX annotations_of_worker ON annotations (project, worker, created_at);

-- Consent is to one text. The present one is in the settings, and those that it replaced are here.
ALTER TABLE projects ADD COLUMN consent_version BIGINT NOT NULL DEFAULT 0;
CREATE TABLE consent_texts (
    project BIGINT NOT NULL REFERENCES projects (id),
    version BIGINT NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (project, version)
);
CREATE TABLE consents (
    batch TEXT NOT NULL REFERENCES batches (id),
    version BIGINT NOT NULL,
    agreed_at BIGINT NOT NULL,
    PRIMARY KEY (batch, version)
);
-- Which text was on show was not recorded, so earlier consent is taken to be to the present one.
INSERT INTO consents SELECT id, 0, COALESCE(consent_at, created_at) FROM batches WHERE consent = 1;
ALTER TABLE batches DROP COLUMN consent_at;

-- The hash of each secret with which a batch's worker can come back. The owner makes the personal ones.
CREATE TABLE batch_keys (
    batch TEXT NOT NULL REFERENCES batches (id),
    hash TEXT NOT NULL,
    personal BIGINT NOT NULL,
    PRIMARY KEY (batch, hash)
);
-- A guest has shown no more than the worker's name.
ALTER TABLE tokens ADD COLUMN guest BIGINT NOT NULL DEFAULT 0;
-- A refusal of consent in a batch that has begun. It stops this token, and leaves the batch's record alone.
ALTER TABLE tokens ADD COLUMN declined BIGINT NOT NULL DEFAULT 0;
-- The hash of the token that gave the answer.
ALTER TABLE leases ADD COLUMN answered_by TEXT;

-- Workers who were shut out and then erased, by a hash of their id.
CREATE TABLE bans (
    project BIGINT NOT NULL REFERENCES projects (id),
    hash TEXT NOT NULL,
    PRIMARY KEY (project, hash)
);

-- Codes that can be exchanged once for the owner's token.
CREATE TABLE sign_ins (
    hash TEXT PRIMARY KEY,
    expires_at BIGINT NOT NULL
);

-- Imported labels and highlights that are not annotations, for they lack an annotator or a label.
CREATE TABLE imported_labels (
    project BIGINT NOT NULL,
    position BIGINT NOT NULL,
    -- Of the label, the highlights and the worker, which are too long for a key.
    digest TEXT NOT NULL,
    label TEXT,
    rationales TEXT NOT NULL,
    worker TEXT,
    PRIMARY KEY (project, position, digest),
    FOREIGN KEY (project, position) REFERENCES items (project, position)
);

-- Raised when a ruling makes the job's inputs stale.
ALTER TABLE jobs ADD COLUMN restarts BIGINT NOT NULL DEFAULT 0;

-- A practice item's `taken` is 1 once a worker has been given it.
UPDATE items SET taken = 1 WHERE kind = 'practice' AND project IN (SELECT project FROM batches);

-- An excluded worker's answer no longer takes one of its item's places.
UPDATE items SET taken = taken - (
    SELECT COUNT(*) FROM annotations JOIN workers USING (project, worker)
    WHERE project = items.project AND position = items.position AND excluded = 1
) WHERE kind = 'work' AND (project, position) IN (
    SELECT project, position FROM annotations JOIN workers USING (project, worker) WHERE excluded = 1
);

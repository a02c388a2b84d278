-- An imported file of texts.
CREATE TABLE uploads (
    project BIGINT NOT NULL REFERENCES projects (id),
    -- The project's change that made it, so that none is used twice.
    id BIGINT NOT NULL,
    name TEXT NOT NULL,
    -- A list of names.
    columns TEXT NOT NULL,
    -- Those of them that hold neither the text nor an answer.
    other_columns TEXT NOT NULL,
    row_count BIGINT NOT NULL,
    repeat_count BIGINT NOT NULL,
    -- Of all its rows in order, until one is removed.
    digest BIGINT,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (project, id)
);

-- Each row of an upload. An item from an earlier version has none.
CREATE TABLE sheet_rows (
    project BIGINT NOT NULL,
    upload BIGINT NOT NULL,
    number BIGINT NOT NULL,
    -- Its item's, or 0 if it has no text.
    position BIGINT NOT NULL,
    -- Of the cells that its item does not hold, but for the answer's. 0 if there are none.
    digest BIGINT NOT NULL,
    -- Whether it has an id or an annotator.
    is_keyed BIGINT NOT NULL,
    -- Whether the sheet leaves it out, for an earlier upload has it.
    is_repeat BIGINT NOT NULL DEFAULT 0,
    -- Where its item's text stands among the cells, which do not repeat it.
    text_column BIGINT,
    cells TEXT NOT NULL,
    -- Somebody's label, highlights and name, which are erased with them.
    answer_cells TEXT,
    worker TEXT,
    -- That of its entry in `imported_labels`.
    label_digest TEXT,
    PRIMARY KEY (project, upload, number)
);
CREATE INDEX sheet_rows_of_item ON sheet_rows (project, position, upload, number);

-- Whether it came with an upload, and so goes with one.
ALTER TABLE items ADD COLUMN is_uploaded BIGINT NOT NULL DEFAULT 0;
-- A gold item that the owner has made of one of their texts. It stays in their sheet.
ALTER TABLE items ADD COLUMN was_work BIGINT NOT NULL DEFAULT 0;
-- An imported gold or practice item's other cells, as [column, value] pairs.
ALTER TABLE items ADD COLUMN own_cells TEXT;
ALTER TABLE annotations ADD COLUMN note TEXT;
CREATE INDEX annotations_with_note ON annotations (project, position) WHERE note IS NOT NULL;
-- Instructions from before they were Markdown are shown as they were, until they are changed.
ALTER TABLE projects ADD COLUMN plain_instructions BIGINT NOT NULL DEFAULT 0;
UPDATE projects SET plain_instructions = 1;
-- Raised when items or their rows come or go, so that they are indexed again.
ALTER TABLE projects ADD COLUMN text_changes BIGINT NOT NULL DEFAULT 0;

-- A labelling job now reads other files.
UPDATE jobs SET state = 'queued', restarts = restarts + 1, attempt = 0, heartbeat_at = 0
WHERE kind = 'labels' AND state IN ('queued', 'running');

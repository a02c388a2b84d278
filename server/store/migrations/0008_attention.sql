-- A project can show a bundle that its classifiers do not start from, and can give live attention to half of its workers.

ALTER TABLE projects ADD COLUMN training_model TEXT;
UPDATE projects SET training_model = model;

-- Whether the worker is in the group that gets live attention. All of a worker's batches agree.
ALTER TABLE batches ADD COLUMN in_live_group BIGINT NOT NULL DEFAULT 0;
-- The last digit of a batch's id is a random hexadecimal one.
UPDATE batches SET in_live_group = (
    SELECT CASE WHEN SUBSTR(MIN(own.id), LENGTH(MIN(own.id))) < '8' THEN 1 ELSE 0 END
    FROM batches AS own WHERE own.project = batches.project AND own.worker = batches.worker
);
-- Newcomers are put in groups in pairs. This is the second one's group, while only the first has come.
ALTER TABLE projects ADD COLUMN next_in_live_group BIGINT;

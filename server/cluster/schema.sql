-- The shared change log. Run by every server as it starts, so it must be repeatable.
SELECT pg_advisory_xact_lock(0);

-- Format 1. A new database takes the same steps as an old one.
DO $create$ BEGIN
IF to_regclass('wayfix.cluster') IS NOT NULL THEN RETURN; END IF;
-- IF NOT EXISTS would demand the right to create a schema even where this one is there.
IF to_regnamespace('wayfix') IS NULL THEN CREATE SCHEMA wayfix; END IF;

CREATE TABLE wayfix.cluster (id text NOT NULL, format bigint NOT NULL);
INSERT INTO wayfix.cluster VALUES (gen_random_uuid(), 1);

-- A map's changes are numbered under a lock on its row here. Values of a sequence could commit out
-- of order, and a follower would then miss one.
CREATE TABLE wayfix.heads (map bigint PRIMARY KEY, version bigint NOT NULL, change bytea NOT NULL);

-- The current state. A record without a value marks a deletion, until that is trimmed.
CREATE TABLE wayfix.records (
  key bytea PRIMARY KEY, map bigint NOT NULL, version bigint NOT NULL, value bytea);
ALTER TABLE wayfix.records ALTER value SET STORAGE EXTERNAL;  -- JPEG does not compress.
CREATE INDEX ON wayfix.records (map, version);
CREATE INDEX ON wayfix.records (map, version) WHERE value IS NULL;

-- Recent change sets. While one is listed, so is every deletion after it.
CREATE TABLE wayfix.changes (
  id bytea PRIMARY KEY, map bigint NOT NULL, version bigint NOT NULL,
  time timestamptz NOT NULL DEFAULT now());

-- `outcome` is committed, repeated, conflict or missing.
CREATE FUNCTION wayfix.commit(
    target bigint, change_id bytea, creates boolean, read_keys bytea[], read_versions bigint[],
    keys bytea[], contents bytea[], OUT outcome text, OUT head bigint, OUT changed_key bytea)
LANGUAGE plpgsql AS $$ BEGIN
  IF creates THEN
    INSERT INTO wayfix.heads VALUES (target, 0, '') ON CONFLICT DO NOTHING;
  END IF;
  SELECT version INTO head FROM wayfix.heads WHERE map = target FOR UPDATE;
  IF NOT FOUND THEN outcome := 'missing'; RETURN; END IF;
  IF EXISTS (SELECT FROM wayfix.changes WHERE id = change_id) THEN
    outcome := 'repeated'; RETURN;
  END IF;

  SELECT expected.key INTO changed_key
    FROM unnest(read_keys, read_versions) AS expected (key, version)
    WHERE expected.version <> coalesce((
      SELECT version FROM wayfix.records WHERE key = expected.key AND value IS NOT NULL), 0)
    LIMIT 1;
  IF FOUND THEN outcome := 'conflict'; RETURN; END IF;

  head := head + 1;
  INSERT INTO wayfix.records
    SELECT key, target, head, value FROM unnest(keys, contents) AS written (key, value)
    ON CONFLICT (key) DO UPDATE SET version = excluded.version, value = excluded.value;
  INSERT INTO wayfix.changes VALUES (change_id, target, head);
  UPDATE wayfix.heads SET version = head, change = change_id WHERE map = target;
  outcome := 'committed';
END $$;

CREATE FUNCTION wayfix.erase(target bigint) RETURNS void LANGUAGE sql AS $$
  DELETE FROM wayfix.heads WHERE map = target;
  DELETE FROM wayfix.records WHERE map = target;
  DELETE FROM wayfix.changes WHERE map = target;
$$;

-- Each map keeps its last change, so that a server which has it need not start over.
CREATE FUNCTION wayfix.trim(keep_seconds bigint) RETURNS void LANGUAGE sql AS $$
  WITH horizon AS (
    SELECT map, max(changes.version) AS version FROM wayfix.changes JOIN wayfix.heads USING (map)
      WHERE changes.version < heads.version AND time < now() - keep_seconds * interval '1 second'
      GROUP BY map),
  trimmed AS (
    DELETE FROM wayfix.changes USING horizon
      WHERE changes.map = horizon.map AND changes.version <= horizon.version)
  DELETE FROM wayfix.records WHERE key IN (
    SELECT key FROM wayfix.records JOIN horizon USING (map)
      WHERE value IS NULL AND records.version <= horizon.version
      FOR UPDATE OF records SKIP LOCKED);
$$;

END $create$;

-- Format 2. Servers of format 1 check the format only as they start, but read the id from
-- wayfix.cluster before they apply any change. So that read now fails, with the reason.
DO $upgrade$ BEGIN
IF to_regclass('wayfix.identity') IS NOT NULL THEN RETURN; END IF;

ALTER TABLE wayfix.cluster RENAME TO identity;
UPDATE wayfix.identity SET format = 2;

CREATE FUNCTION wayfix.refuse_format_1(format bigint) RETURNS text LANGUAGE plpgsql AS $$ BEGIN
  RAISE 'the cluster has format %, and this release reads up to 1; use a newer release', format;
END $$;
CREATE VIEW wayfix.cluster AS
  SELECT wayfix.refuse_format_1(format) AS id, format FROM wayfix.identity;

END $upgrade$;

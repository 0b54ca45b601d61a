"""Migrate the database that version 0.1.0 stored in a competition's folder.

That database has only the invited people. The owners of entries are in the labels, and join the
roster as those of any copied entry do: see competition/sync/adoption.py.
"""

MIGRATION_FROM_FORMAT_1 = """
ALTER TABLE people ADD COLUMN name TEXT;
UPDATE people SET name = json_extract(json, '$.name');
UPDATE people SET json = json_set(json_remove(json, '$.leaving'), '$.author', name);
ALTER TABLE events ADD COLUMN who INTEGER;
ALTER TABLE events ADD COLUMN whom INTEGER;
CREATE INDEX people_by_name ON people (name);
UPDATE events SET who = (SELECT id FROM people WHERE name = json_extract(events.json, '$.who'));
UPDATE events SET whom = (SELECT id FROM people WHERE name = json_extract(events.json, '$.whom'));
"""

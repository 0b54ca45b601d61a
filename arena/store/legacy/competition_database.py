"""Read the rows that earlier releases stored in a competition's database."""

JSON_BY_TABLE = {"people": "json_remove(json, '$.leaving')"}
"""The SQL that gives a row's JSON without the fields that are no longer used."""

"""Reads entries: lists their files, detects their language, and diagnoses their failures."""

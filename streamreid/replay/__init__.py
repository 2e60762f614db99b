"""Runs recorded cameras through one engine, merged by time."""

"""Follows each camera's tracks in time, and chooses their crops."""

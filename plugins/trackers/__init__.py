"""Adapters for other trackers, and a tracker for those who have none."""

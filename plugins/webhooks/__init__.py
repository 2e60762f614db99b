"""Alerts as signed JSON to the user's own addresses."""

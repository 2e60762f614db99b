"""Data sets, measures and plots."""

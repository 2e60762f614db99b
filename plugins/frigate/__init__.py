"""Frigate as a tracker."""

"""Frigate as a tracker: its people come in as tracks, its faces as names, and names go back as sub-labels."""

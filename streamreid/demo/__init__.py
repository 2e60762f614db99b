"""The demo, which runs the real service on a generated scene."""

"""A generated scene, and the demo that runs the real service on it."""

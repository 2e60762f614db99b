"""The interface that a plugin implements to bring in video."""

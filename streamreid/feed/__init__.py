"""`streamreid feed`: joins a camera and its tracks to the service."""

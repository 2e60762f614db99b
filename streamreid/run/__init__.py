"""`streamreid run`: keeps each camera going in a process of its own."""

"""What people look like: each track's fused look, the learned metric, and the table of looks."""

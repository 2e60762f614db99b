"""All identity logic: no socket, thread, file or clock."""

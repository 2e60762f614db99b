"""The command line: one module a command. Each imports its heavy parts only when it runs."""

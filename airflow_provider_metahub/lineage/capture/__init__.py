"""Takes note of what a task does while it runs. Nothing here names a dataset or parses SQL."""

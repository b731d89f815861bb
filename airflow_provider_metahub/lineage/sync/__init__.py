"""The catalog and the DAG files: bringing the first up to the second, and telling what a change of them breaks."""

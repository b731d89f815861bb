"""Lineage from DAG files, with no task run."""

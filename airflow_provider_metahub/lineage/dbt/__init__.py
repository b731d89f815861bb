"""Lineage and test results from the files that dbt writes when it runs."""

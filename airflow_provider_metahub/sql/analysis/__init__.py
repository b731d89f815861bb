"""From the steps of a script to its lineage."""

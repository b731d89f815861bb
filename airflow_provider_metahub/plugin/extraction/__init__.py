"""What a task read and wrote. Each source of lineage is one module, listed in `collect`."""

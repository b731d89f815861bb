"""Takes reports to the catalogs, and keeps in the outbox those that did not arrive."""

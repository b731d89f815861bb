"""Events from the catalog's HTTP poll route, for users who cannot reach the broker."""

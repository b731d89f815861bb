"""One reader for each connection and topic, which serves any number of waiters in a process."""

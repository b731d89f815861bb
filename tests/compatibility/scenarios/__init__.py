"""What is done twice: by a release when it is recorded, and by today's code with what the release left behind.

A change here must keep its meaning for the releases that are already recorded.
"""

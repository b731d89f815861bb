"""The two promises of a release: programs written against it keep working, and what it stored still opens.

Each folder of `releases/` holds what one release offered and wrote, and every test runs for each folder. Those files
are never edited: a test that fails here calls for a change in the package. `record.py` says how to add a release.

The tests reach the package as its users do, and so import none of its internal modules.
"""

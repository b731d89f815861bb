"""The public surface as data: one flat mapping, so that a line of its file is one fact.

| A key | Holds | May change by |
|---|---|---|
| that ends in `()` | parameters, as Python writes them; `=...` is a computed default | new optional parameters |
| that ends in `must define` | the abstract methods | losing some |
| of any other list | names | gaining some |
| of anything else | a value | nothing |

`python -m tests.compatibility.surface` prints today's. `tests.compatibility.record` saves it for a release.
"""

"""From a report to the proposals that record it. Nothing here does I/O."""

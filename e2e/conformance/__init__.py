"""Proof that Hadoop's clients cannot tell Howdah's HDFS from Hadoop's. `tests/test_conformance.py` runs it.

`suites` binds Hadoop's own test suites to the default file system, `differential` makes seeded random calls, and
`clients` has programs for other releases and other implementations of the client. `programs` builds and runs them.
"""

from pathlib import Path

CONFORMANCE = Path(__file__).resolve().parent

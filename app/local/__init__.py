"""Matching with no server, for the commands and for the `samesku` package.

`pairs` and `runs` are the work that both ask for, so their answers are the same. `bridge` is the
process in which the package has it done, and `frames` reads the tables that the package sends.
"""

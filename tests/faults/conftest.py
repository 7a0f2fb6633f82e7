"""These files are inputs to other tests, and need frameworks that are optional."""

collect_ignore = ["losses.py", "objectives.py"]

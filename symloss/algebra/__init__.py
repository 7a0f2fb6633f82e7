"""All use of SymPy: the bridge to it, the processes in which it runs, and their jobs."""

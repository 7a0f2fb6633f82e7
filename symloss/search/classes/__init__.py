"""The search for verdicts, optima and counterexamples with N classes."""

"""The one pipeline: plan, token, run, verify, journal, revert."""

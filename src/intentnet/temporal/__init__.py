"""Runs on Temporal: a workflow for each, whose history holds the same events as a journal would."""

"""Searches for bursts in the count rates of one or more detectors; see docs/tools-bursts.md."""

"""Feeds: what the receivers keep."""

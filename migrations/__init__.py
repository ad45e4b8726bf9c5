"""Alembic migrations of a pipeline database."""

"""The schema of release 0.1.0, where migrations start. `tests/releases/0.1.0` holds it as SQL."""

revision = "0001"
down_revision = None

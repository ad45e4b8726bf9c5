"""The outbox's delivery."""

"""Messages: who is told what, and how events are linked."""

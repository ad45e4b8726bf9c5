"""The built-in science tools: one module each, with a `run(job)` function."""

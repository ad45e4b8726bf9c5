"""Templates of job files, messages and SQL presets."""

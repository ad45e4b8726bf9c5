"""The rules, as pure functions. Instants and durations are integer microseconds."""

"""One module per group of commands, each with a Typer `app`. Heavy imports wait for the call."""

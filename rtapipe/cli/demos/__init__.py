"""What `rtapipe demo` shows: simulated data through the real pipeline, in a folder of its own."""

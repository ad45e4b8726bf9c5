"""Cherenkov telescopes: GADF event lists, their responses, and the searches that run on them."""

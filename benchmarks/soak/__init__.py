"""Kill a busy pipeline's processes at random, and check that it ends as an undisturbed one does."""

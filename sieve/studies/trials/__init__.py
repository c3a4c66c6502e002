"""Trials: every being under every prompt, in true rounds on copies of memory."""

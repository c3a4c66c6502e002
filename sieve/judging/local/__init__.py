"""Judging on this machine: words first, then embeddings, then entailment."""

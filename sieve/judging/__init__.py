"""The judges, and everything else that needs a model to examine a consolidation."""

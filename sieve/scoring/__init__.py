"""Findings and statistics: pure functions over what was recorded. No model runs here."""

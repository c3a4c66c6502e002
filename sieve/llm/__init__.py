"""Clients for language models, with their prices, a budget and a journal of replies."""

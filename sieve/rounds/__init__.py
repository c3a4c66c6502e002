"""The household's side of a round, from registration to a verified report."""

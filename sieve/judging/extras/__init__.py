"""What a claim has that the text lacks: find the gained words, then name their kind."""

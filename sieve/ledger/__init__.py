"""The household's store: a signed chain of entries, and the blobs that they name."""

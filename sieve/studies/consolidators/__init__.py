"""Four ways to consolidate a memory with a model, for trials that need no agent of their own."""

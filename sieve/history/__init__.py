"""A memory's past: the age of its claims, what each step changed, and what now disputes them."""

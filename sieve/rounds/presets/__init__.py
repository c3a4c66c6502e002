"""What Sieve knows of the memory systems that people run."""

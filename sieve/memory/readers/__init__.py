"""A module for each format. `base` has the seam that built-in readers and plug-ins share."""

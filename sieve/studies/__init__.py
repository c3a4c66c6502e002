"""Studies that households share: trials, anonymised reports, and the two-by-two."""

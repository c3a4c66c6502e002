"""What Sieve needs from the machine: files, paths, processes, databases, URLs and plug-ins."""

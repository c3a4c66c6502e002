"""Reading memories, sources and their versions, in any format, into claims."""

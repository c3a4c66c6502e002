"""Ask a being questions without touching its live memory.

`copies` makes a throwaway copy of the memory for each question, `runner` sends the question's
prompt through one of the `channels`, and the reply is parsed into an answer. `planting` writes
known phrases into a copy and consolidates that.
"""

"""Asking a being things: the channels that reach it, and the runner that puts the questions."""

"""Rounds that nobody starts by hand: ticks, schedules and agents' hooks."""

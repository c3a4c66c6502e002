"""Hearing from the being during a round: predictions, probes, sheets and MCP."""

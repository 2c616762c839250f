"""Simulated and replayed campaigns, and comparisons of strategies."""

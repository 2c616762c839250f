"""Marginals, samples and most probable maps of a field."""

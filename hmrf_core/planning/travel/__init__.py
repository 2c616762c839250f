"""Crews, their routes, and the price of a detour."""

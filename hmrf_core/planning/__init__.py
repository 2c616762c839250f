"""Choosing the sites to visit."""

"""Readers, writers, the project file and the report."""

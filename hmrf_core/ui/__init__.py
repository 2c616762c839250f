"""Widgets shared by the pages, and the map component."""

"""The views of the Sites page."""

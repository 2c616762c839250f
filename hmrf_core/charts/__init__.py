"""Figures, for the screen and for print."""

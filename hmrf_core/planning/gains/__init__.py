"""What one more visit would bring to a Potts belief, on top of visits with unknown results."""

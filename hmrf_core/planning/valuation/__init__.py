"""The worth of a sample on a Potts belief, by simulation, where exact sums are too dear."""

"""The learned model's trend: Gaussian surfaces, fitted by expectation propagation."""

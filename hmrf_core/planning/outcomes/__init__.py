"""The exact value of every outcome of many samples, with the work shared between them."""

"""What LSDP and LSPI share: simulated histories, the rounds of training, following a policy."""

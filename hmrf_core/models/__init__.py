"""What is believed about the sites, before and after visits."""

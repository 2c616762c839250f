"""The widgets of the settings, by subject."""

"""The parts of a survey, in the user's terms: settings, log, plans and maps."""

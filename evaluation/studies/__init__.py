"""All that a researcher does to a study."""

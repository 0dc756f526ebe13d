"""All that an annotator meets."""

"""The researcher's pages of a study."""

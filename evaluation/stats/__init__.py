"""Statistics of human scores, and their tables and figures. Nothing here knows of Django."""

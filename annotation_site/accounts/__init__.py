"""Researchers' and admins' accounts."""

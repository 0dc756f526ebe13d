"""The researchers' pages for corpora, systems, jobs and uploads."""

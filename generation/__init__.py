"""What systems said: corpora, systems, jobs, responses and automatic metrics."""

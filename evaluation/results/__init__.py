"""What a study found: pages and exports."""

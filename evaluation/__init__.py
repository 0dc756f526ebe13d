"""What people thought: studies, assignment, ratings, statistics and exports."""

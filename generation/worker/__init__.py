"""What runs in a worker process. No web process imports this."""

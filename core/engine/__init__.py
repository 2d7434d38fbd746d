"""The worker process, its installation and its model files."""

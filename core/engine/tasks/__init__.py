"""What the worker can be asked to do: one `Task` class for each request."""

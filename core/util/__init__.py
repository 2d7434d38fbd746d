"""Plumbing that knows nothing of windows: files, paths, progress and timing."""

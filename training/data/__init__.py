"""Labelled pictures, their augmentation, and the stream that trainers draw from."""

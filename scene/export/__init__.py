"""Exports for Unity and other programs, made from temporary copies so that the scene stays as it is."""

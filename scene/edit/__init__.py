"""Corrections by hand: adding, reshaping and removing windows."""

"""Brings model files into Blender at full precision and with their full names."""

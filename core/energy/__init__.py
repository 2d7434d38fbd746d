"""Turns surveyed buildings into a Honeybee model, for energy and daylight studies. It needs the extra `hbjson`."""

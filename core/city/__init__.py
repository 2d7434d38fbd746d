"""CityGML and CityJSON: reading textured buildings, and adding LoD3 with real openings."""

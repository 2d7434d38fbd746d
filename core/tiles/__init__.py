"""3D Tiles: reading a tileset part by part, and writing windows as one."""

"""Panes that can be lit: `lighting` chooses the rooms, `rooms` paints them, and `sheets` makes the textures."""

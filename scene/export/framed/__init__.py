"""Framed windows: `styles` reads a type's pictures, `joinery` models it, and `framing` puts it in each opening."""

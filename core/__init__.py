"""Everything that needs no Blender. Importing a package here loads nothing heavy."""

"""What is drawn in Blender's editors, and what lies under the pointer."""

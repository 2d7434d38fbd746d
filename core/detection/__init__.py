"""The models that find windows in a picture, and the presets that combine them."""

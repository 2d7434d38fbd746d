"""The scale at which walls are searched. It stands apart so that geometry can use it without loading PyTorch."""

PIXELS_PER_METRE = 14.0

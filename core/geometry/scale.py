"""The scale at which walls are searched. It stands apart so that geometry can use it without loading PyTorch."""

PIXELS_PER_METRE = 14.0
#: The facade map says what each square of this many pixels shows. Such a square is called a cell.
CELL = 4

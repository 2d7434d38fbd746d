"""The model of a facade: which windows are alike, and how they line up in floors and columns."""

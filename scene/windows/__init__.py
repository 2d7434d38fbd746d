"""Window objects, and what a building remembers of them. From the bottom up:

- `properties`, `names`, `ownership`, `measuring`: what a window object is, whose it is, and where it lies.
- `anchors`, `history`, `archive`, `searched`, `origins`: a building's records.
- `fingerprints`, `changes`: whether the user has changed a window.
- `objects`, `index`, `table`, `reporting`: the scene's windows, for those who read them.
- `repair`, with `copies`, `joins`, `migration` and `reimport`: catching up with Blender's own operators.
- `factory`, `placer`, `crop_materials`, `rerun`, `make`: making windows.
"""

"""Window objects, and what a building remembers of them. From the bottom up:

- `properties`, `names`, `ownership`, `measuring`, `nearest`: what a window is, whose it is, and where it lies.
- `anchors`, `history`, `archive`, `searched`, `origins`: a building's records.
- `fingerprints`, `changes`: whether the user has changed a window.
- `sightings`: what a Join has absorbed.
- `objects`, `index`, `table`, `reporting`: the scene's windows, for those who read them.
- `repair`, with `rebasing`, `copies`, `joins`, `ids`, `migration`, `reimport` and `carried`: catching up with
  Blender's operators.
- `factory`, with `placer`, `meshes`, `crop_materials` and `neighbourhood`: making one window.
- `rerun`, `make`, `from_outlines`: making those of a whole run. `unmade`: only naming and designing them.
"""

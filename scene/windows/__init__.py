"""Window objects: making them, finding them again, and what a building remembers of them."""

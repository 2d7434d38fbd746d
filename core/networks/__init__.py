"""The neural networks, their weights and downloads, and the devices that run them."""

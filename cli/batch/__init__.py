"""Works through many inputs, in this process or on Dask."""

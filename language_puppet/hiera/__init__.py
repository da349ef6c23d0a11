"""Hiera 5: hierarchies, interpolation and merges, over the data that it is handed."""

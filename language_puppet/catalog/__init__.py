"""Resources, their types, and the finished catalog with its JSON."""

"""The pure interpreter: it learns of the world through a reader, and never changes a state that it was given."""

"""An environment's files: finding, parsing and keeping its code and data."""

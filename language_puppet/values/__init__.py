"""The values that Puppet code computes with, and how they compare and print."""

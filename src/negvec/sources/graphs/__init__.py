"""Graphs: edge lists, the graph that they make, and walks on it."""

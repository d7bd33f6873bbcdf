"""Studying the method with the real engine: its samples, and settings side by side."""

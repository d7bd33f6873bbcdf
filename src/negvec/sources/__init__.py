"""Inputs. Each is read once and becomes a `Corpus`."""

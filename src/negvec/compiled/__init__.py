"""What compiled code is built from: the decorators, vector instructions and scalar helpers."""

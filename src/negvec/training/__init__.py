"""Training: sampling, the step, and the schedule and threads that drive them."""

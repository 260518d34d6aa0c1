"""A check is a function from a Subject to findings. doctor.py lists them."""

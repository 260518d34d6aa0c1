"""environment.yml -> conda-lock.yml: conda packages and wheels, solved as one set."""

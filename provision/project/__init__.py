"""A folder with provision.yml, environment.yml and conda-lock.yml, and how they are kept in sync."""

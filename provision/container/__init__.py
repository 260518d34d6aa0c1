"""A Dockerfile or an Apptainer definition that installs a lock."""

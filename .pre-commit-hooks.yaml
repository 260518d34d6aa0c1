- id: provision-lock-check
  name: conda-lock.yml is current
  description: Fails when provision.yml, pyproject.toml or a template has changed since the lock was made. Offline.
  entry: provision lock --check
  language: python
  files: (^|/)(provision\.ya?ml|environment[^/]*\.ya?ml|conda-lock\.yml|pyproject\.toml|setup\.(py|cfg)|[^/]*requirements.*\.(txt|in)|env-templates/.*)$
  pass_filenames: false

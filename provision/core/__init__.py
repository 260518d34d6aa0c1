"""What every layer uses: errors, findings, versions, documents, files, processes, secrets and settings."""

"""conda-lock.yml: its model, reader, writer and exports."""

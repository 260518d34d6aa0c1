"""An environment on disk: what is installed, who owns it, and how to roll a change back."""

"""An environment in one SquashFS file, for clusters that limit the number of files."""

from provision.environment.integrity import files_match as sizes_hold  # TRANSITIONAL

__all__ = ["sizes_hold"]

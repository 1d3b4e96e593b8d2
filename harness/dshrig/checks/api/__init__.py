"""Resolve each use that a plugin makes of its host against the target, whether or not it ran."""

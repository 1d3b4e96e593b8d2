"""What a plugin may rely on from its host, whether the stand-in or a real DSH."""

"""How a plugin loads. The probe always records that, so this check has no stage."""

"""One boot of a host: profile, isolation and probe in, an Observation out."""

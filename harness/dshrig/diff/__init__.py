"""What changed between two hosts: each is read into a `Surface`, and comparing those runs nothing."""

"""Owning, confining and ending a process tree."""

"""What a run concluded, and the forms it is shown in."""

"""`ctx.subprocess` on real processes, as `dsh-subprocess-local` behaves where it has no systemd scope."""

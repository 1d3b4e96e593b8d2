"""`ctx.subprocess` on real processes, as `dsh-subprocess-local` 0.1.0-rc.8 and 0.1.1-rc.2 behave."""

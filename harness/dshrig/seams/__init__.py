"""What a plugin consumes from its host, as Python types. The stand-in and the real hosts both provide them.

The calls are synchronous. Where JavaScript has a promise, there is a `Future`. A callback holds the host's
thread while it runs, as in JavaScript, so it returns a Future and never waits for one. The exceptions are a
tool's `execute` and a pre-execute listener, which get a thread of their own and may block.
"""

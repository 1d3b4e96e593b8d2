"""What a run gave, and the text that the model reads."""

import re

import msgspec

from dshrig.seams.basics import Json

_NOISE = re.compile(
    r"^(?:wsl: (?>.*?(?:localhost|127\.0\.0\.1)).*(?:proxy|代理).*|your \d+x\d+ screen size is bogus.*)\n?",
    re.IGNORECASE | re.MULTILINE,
)


class Result(msgspec.Struct, frozen=True, kw_only=True, rename="camel"):
    exit_code: int | None = None
    signal: str | None = None
    timed_out: bool = False
    timeout_ms: int | None = None
    truncated: bool = False
    stdout: str = ""
    stderr: str = ""
    stdout_total_bytes: int = 0
    stdout_dropped_bytes: int = 0
    stderr_total_bytes: int = 0
    stderr_dropped_bytes: int = 0
    stdout_spill_path: str | None = None
    stderr_spill_path: str | None = None
    job_id: str | None = None

    @property
    def succeeded(self) -> bool:
        return self.exit_code == 0 and not self.timed_out

    @property
    def complaint(self) -> str:
        """One line on why it failed."""
        if self.timed_out:
            return f"timed out after {self.timeout_ms}ms"
        ending = f"signal {self.signal}" if self.signal else f"exit code {self.exit_code}"
        return (self.stderr.strip() or self.stdout.strip() or ending).splitlines()[0]

    def as_json(self) -> Json:
        return msgspec.to_builtins(self)


def without_noise(stderr: str) -> str:
    return _NOISE.sub("", stderr.replace("\r\n", "\n"))


def render(result: Result) -> str:
    if result.job_id is not None:
        advice = "read it with job_output, stop it with job_kill"
        return f"[started in the background as job {result.job_id}; {advice}]"
    output = [result.stdout] if result.stdout else []
    if result.stderr:
        output += ["[stderr]", result.stderr]
    *parts, last = [*(output or ["(no output)"]), *_truncation(result), *_ending(result)]
    return "".join(part if part.endswith("\n") else f"{part}\n" for part in parts) + last


def _truncation(result: Result) -> list[str]:
    streams = (
        ("stdout", result.stdout_total_bytes, result.stdout_dropped_bytes, result.stdout_spill_path),
        ("stderr", result.stderr_total_bytes, result.stderr_dropped_bytes, result.stderr_spill_path),
    )
    markers = [
        f"[{name} truncated: at most the last {total - dropped} of {total} bytes were kept; "
        + (f"full stream: {spill}]" if spill else "earlier bytes were dropped]")
        for name, total, dropped, spill in streams
        if dropped
    ]
    return markers or (["[output truncated]"] if result.truncated else [])


def _ending(result: Result) -> list[str]:
    if result.timed_out:
        return [f"[timed out after {result.timeout_ms}ms; the command was killed]"]
    if result.signal:
        return [f"[killed by signal: {result.signal}]"]
    return [f"[exit code: {result.exit_code}]"] if result.exit_code else []

"""Sign a wheel with the minisign program."""

import json
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from dshrig.base.errors import InputError, Unavailable
from dshrig.inputs.user_files import read_text

_FORMAT = 1
_PUBLISHER = re.compile(r"[a-z0-9][a-z0-9._-]{0,127}")
# 42 bytes in base64, which start with the algorithm, `Ed`. A secret key is longer.
_PUBLIC_KEY = re.compile(r"RW[A-Za-z0-9+/]{54}")


@dataclass(frozen=True)
class Signer:
    program: str
    secret_key: Path
    publisher: str | None
    public_key: str | None

    def about(self) -> dict[str, bytes]:
        """Inside the wheel, so that the signature covers it."""
        claim = {"format": _FORMAT, "publisher": self.publisher, "publicKey": self.public_key}
        return {"publisher.json": json.dumps(claim, indent=2).encode() + b"\n"} if self.publisher else {}

    def sign(self, wheel: Path) -> None:
        # minisign's own comment holds the time.
        comment = f"file:{wheel.name}" + (f" publisher:{self.publisher}" if self.publisher else "")
        # It keeps the terminal, to ask for the key's password and to say what is wrong.
        if self._fails("-S", "-s", self.secret_key, "-t", comment, "-m", wheel):
            raise InputError(
                f"minisign could not sign with {self.secret_key}. Check the key and its password."
            )
        if self.public_key and self._fails("-V", "-q", "-P", self.public_key, "-m", wheel):
            raise InputError("--publisher-key is not the public half of --minisign-key. Name one key pair.")

    def _fails(self, *arguments: str | Path) -> bool:
        return subprocess.run([self.program, *arguments], check=False).returncode != 0


def signature_of(wheel: Path) -> Path:
    return wheel.with_name(f"{wheel.name}.minisig")


def read_signer(secret_key: Path | None, publisher: str | None, public_key: Path | None) -> Signer | None:
    if (publisher is not None or public_key) and not (publisher and public_key and secret_key):
        raise InputError(
            "To name a publisher, give --publisher, --publisher-key and --minisign-key together."
        )
    if secret_key is None:
        return None
    if publisher and not _PUBLISHER.fullmatch(publisher):
        raise InputError(
            "--publisher takes up to 128 lower-case letters, digits, dots, dashes and underscores."
        )
    if not secret_key.is_file():
        raise InputError(f"The key {secret_key} is no file. Check the path, or make one with `minisign -G`.")
    public = _read_public_key(public_key) if public_key else None
    if not (program := shutil.which("minisign")):
        raise Unavailable("Signing needs the minisign program. Install it, and put it on PATH.")
    return Signer(program, secret_key, publisher, public)


def _read_public_key(path: Path) -> str:
    words = read_text(path, errors="replace").split()
    if key := next(filter(_PUBLIC_KEY.fullmatch, words), None):
        return key
    raise InputError(f"{path} holds no minisign public key. Name the .pub file of the pair.")

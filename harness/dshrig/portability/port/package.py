"""`port package`: check a port, build its wheel, try that out, and only then hand it over."""

import stat
from dataclasses import dataclass
from pathlib import Path

import msgspec

from dshrig.base.errors import InputError
from dshrig.base.progress import Progress
from dshrig.hosts.obtain import obtain
from dshrig.plugins.sources import locate
from dshrig.portability.port.leaks import config_leaks, file_leaks
from dshrig.portability.port.licences import gather_licences
from dshrig.portability.port.plan import read_plan
from dshrig.portability.port.seams import described, plugin_folder, scan_standalone
from dshrig.portability.port.signing import Signer, signature_of
from dshrig.portability.port.smoke import Offer, PortFailed, server_options, smoke
from dshrig.portability.port.wheel_file import module_name, write_wheel
from dshrig.portability.scan import Seam
from dshrig.portability.standalone import build_standalone
from dshrig.reference.adapter.served_plugin import read_served
from dshrig.reports.files import write_atomically
from dshrig.tools.toolchain import pip


@dataclass(frozen=True)
class Package:
    wheel: Path
    offer: Offer
    lost: tuple[Seam, ...]
    without_licence: tuple[str, ...]


def build_package(
    port: Path, temp: Path, signer: Signer | None, progress: Progress, *, allow_partial: bool, sandbox: bool
) -> Package:
    """The wheel lies in `temp`, an empty folder."""
    plan, options = read_plan(port), server_options(sandbox=sandbox)
    source = locate(plan.plugin)
    _refuse_leaks(list(config_leaks(plan.config)))
    folder = temp / "standalone"
    # Not from the cache: the kit.json of this one holds the settings.
    build_standalone(plan.plugin, plan.host, folder, plan.settings(), progress)
    served = read_served(folder)
    seams = scan_standalone(folder, served)
    lost = seams.packages[0].unsupported
    if lost and not allow_partial:
        raise PortFailed(
            f"{served.name} has seams that are unsupported or unproven. "
            "Remove them, or review them and pass --allow-partial.",
            map(described, lost),
        )
    paths = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    files = {name: path.read_bytes() for name, path in sorted(paths.items())}
    own = plugin_folder(Path(), served).as_posix() + "/"
    _refuse_leaks(list(file_leaks(files, own, (Path(source.location), port.resolve(), Path.home()))))
    programs = {name for name, path in paths.items() if path.stat().st_mode & stat.S_IXUSR}
    licences = gather_licences(files, own, obtain(plan.host).fingerprint, progress)
    about = {
        "licenses/bundled.txt": licences.text,
        "seams.json": msgspec.json.format(msgspec.json.encode(seams)),
    }
    progress("Writing the wheel")
    wheel = write_wheel(temp, plan.name, served, files, programs, about | (signer.about() if signer else {}))
    progress("Trying out the wheel")
    _install(wheel, temp / "site")
    offer = smoke(["-m", module_name(plan.name), *options], import_from=temp / "site")
    return Package(wheel, offer, lost, licences.lacking)


def _refuse_leaks(leaks: list[str]) -> None:
    if leaks:
        raise PortFailed("The package would give away something of this machine.", leaks)


def _install(wheel: Path, target: Path) -> None:
    options = ("--no-index", "--no-deps", "--no-compile", "--target", target)
    result = pip("--isolated", "install", *options, wheel, cwd=Path.cwd())
    if result.returncode:
        raise PortFailed("pip cannot install the wheel.", result.stderr.splitlines())


def deliver(wheel: Path, out: Path, signer: Signer | None) -> list[Path]:
    if signer:
        signer.sign(wheel)
    files = [wheel, signature_of(wheel)] if signer else [wheel]
    try:
        # The signature of an earlier build would fail on this one.
        signature_of(out / wheel.name).unlink(missing_ok=True)
        for file in files:
            write_atomically(out / file.name, file.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot write to {out} ({error.strerror}). Give --out another folder.") from error
    return [out / file.name for file in files]

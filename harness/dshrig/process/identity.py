"""Tell a process from every other that had or will have its pid, and signal only that one.

The supervisor starts through this module, so Linux and Windows do without psutil, which is slow to import.
A look-up that fails raises OSError: that is no proof that the process is gone.
"""

# ruff: noqa: PTH115, PTH119, PTH123

import os
import signal
import sys

if sys.platform == "linux":

    def start_time(pid: int) -> int | None:
        """Exact, in the system's own unit. None once the process has ended."""
        try:
            with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
                fields = file.read().rpartition(b")")[2].split()
        except (FileNotFoundError, ProcessLookupError):
            return None
        state, threads, started = fields[0], int(fields[17]), int(fields[19])
        # A process shows as a zombie while its other threads still hold its files and ports.
        return None if state in b"ZX" and threads <= 1 else started

    def image_name(pid: int) -> str:
        return os.path.basename(os.readlink(f"/proc/{pid}/exe"))

    def boot_id() -> str:
        with open("/proc/sys/kernel/random/boot_id", encoding="utf-8") as file:
            return file.read().strip()

    def namespace() -> str:
        """Pids and start times mean the same only to processes that agree on this."""
        kinds = sorted({"pid", "time"}.intersection(os.listdir("/proc/self/ns")))  # noqa: PTH208
        return " ".join(os.readlink(f"/proc/self/ns/{kind}") for kind in kinds)

else:
    if sys.platform == "win32":
        from dshrig.process.windows_handle import image_name as image_name
        from dshrig.process.windows_handle import start_time as start_time
    else:
        import psutil

        def start_time(pid: int) -> int | None:
            try:
                process = psutil.Process(pid)
                ended = process.status() == psutil.STATUS_ZOMBIE
                return None if ended else round(process.create_time() * 1e6)
            except psutil.NoSuchProcess:
                return None
            except psutil.Error as error:
                raise PermissionError(str(error)) from error

        def image_name(pid: int) -> str:
            try:
                return psutil.Process(pid).name()
            except psutil.Error as error:
                raise OSError(str(error)) from error

    def boot_id() -> str:
        """Start times are dates here, so none comes again after a reboot."""
        return ""

    def namespace() -> str:
        return sys.platform


if sys.platform != "win32":

    def send_signal(pid: int, started: int, number: int) -> None:
        """Does nothing if that process has ended."""
        pidfd = _open_pidfd(pid)
        try:
            # Checked after the pidfd is open, so the pid cannot change hands between check and signal.
            if start_time(pid) != started:
                return
            if sys.platform == "linux" and pidfd is not None:
                signal.pidfd_send_signal(pidfd, number)
            else:
                os.kill(pid, number)
        except ProcessLookupError:
            pass
        finally:
            if pidfd is not None:
                os.close(pidfd)

    def _open_pidfd(pid: int) -> int | None:
        """macOS, WSL 1, some containers and some builds of Python have none."""
        try:
            if sys.platform == "linux":
                return os.pidfd_open(pid)
        except (OSError, AttributeError):
            pass
        return None

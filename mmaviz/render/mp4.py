"""Writes an H.264 video by piping frames to ffmpeg."""

import os
import select
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mmaviz.arrays import Array
from mmaviz.errors import Error

_PATIENCE = 0.01
# A fixed number of threads and no version stamps, so that the same frames give the same bytes.
_ENCODING = (
    *("-vf", "scale=out_color_matrix=bt709", "-pix_fmt", "yuv420p"),
    *("-colorspace", "bt709", "-color_primaries", "bt709", "-color_trc", "iec61966-2-1"),
    *("-c:v", "libx264", "-preset", "veryfast", "-crf", "18", "-threads", "2"),
    *("-fflags", "+bitexact", "-flags:v", "+bitexact", "-movflags", "+faststart"),
)


def find_ffmpeg() -> str:
    if program := shutil.which("ffmpeg"):
        return program
    raise Error("An MP4 needs ffmpeg, which is not on the PATH. Install it, or export a GIF.")


class Mp4:
    """Its methods pause whenever ffmpeg is busy, so that a window can go on meanwhile."""

    def __init__(self, process: subprocess.Popen[bytes], log: Path, output: Path) -> None:
        assert process.stdin
        self._process, self._pipe, self._log, self._output = process, process.stdin, log, output
        if os.name == "posix":
            os.set_blocking(self._pipe.fileno(), False)

    def add(self, pixels: Array, ticks: int) -> Iterator[None]:
        for _ in range(ticks):
            rest = pixels.astype("<u4", copy=False).data.cast("B")
            while rest:
                if os.name != "posix" or select.select([], [self._pipe], [], _PATIENCE)[1]:
                    try:
                        rest = rest[self._pipe.write(rest) or 0 :]
                    except OSError:
                        raise self._failure() from None
                yield

    def finish(self) -> Iterator[None]:
        self._pipe.close()
        while self._process.poll() is None:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_PATIENCE)
            yield
        if self._process.returncode or not self._output.exists():
            raise self._failure()

    def content(self) -> bytes:
        return self._output.read_bytes()

    def _failure(self) -> Error:
        said = self._log.read_text(errors="replace").strip().splitlines()
        return Error(f"ffmpeg could not write the video: {said[0] if said else 'it gave no reason.'}")


@contextmanager
def recording(width: int, height: int, fps: int) -> Iterator[Mp4]:
    source = "-f", "rawvideo", "-pix_fmt", "bgr0", "-s", f"{width}x{height}", "-r", str(fps), "-i", "pipe:0"
    with tempfile.TemporaryDirectory(prefix="mmaviz-") as folder:
        log, output = Path(folder, "log"), Path(folder, "video.mp4")
        command = [find_ffmpeg(), "-loglevel", "error", *source, *_ENCODING, f"file:{output}"]
        with log.open("wb") as messages:
            try:
                process = subprocess.Popen(command, 0, stdin=subprocess.PIPE, stdout=messages, stderr=messages)
            except OSError as error:
                raise Error(f"Cannot start {command[0]}: {error.strerror}.") from error
        with process:
            try:
                yield Mp4(process, log, output)
            finally:
                process.kill()

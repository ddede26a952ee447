"""A PEP 517 backend that puts what `cmake --install` installs into a wheel.

Debian 12 has no backend for CMake projects, and one with no requirements lets pip build with no package index.
"""
import base64
import hashlib
import os
import re
import subprocess
import sysconfig
import tempfile
import zipfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
VERSION, SUMMARY = re.findall(r'project\(tracefold VERSION (\S+).*?DESCRIPTION "(.*?)"',
                              (SOURCE / "CMakeLists.txt").read_text(), re.S)[0]
NAME = f"tracefold-{VERSION}"
TAG = "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform())
PACKAGES = "site-packages"
DESCRIPTIONS = {
    "METADATA": f"Metadata-Version: 2.1\nName: tracefold\nVersion: {VERSION}\nSummary: {SUMMARY}\n"
                "Requires-Python: >=3.10\n",
    "WHEEL": f"Wheel-Version: 1.0\nGenerator: tracefold\nRoot-Is-Purelib: false\nTag: {TAG}\n",
}


def install(folder: Path) -> Path:
    build, prefix = folder / "build", folder / "prefix"
    for arguments in (["-S", SOURCE, "-B", build, "-DCMAKE_C_FLAGS_RELWITHDEBINFO=-O2 -DNDEBUG",
                       "-DCMAKE_INSTALL_LIBDIR=lib", f"-DTRACEFOLD_PYTHON_DIR={PACKAGES}"],
                      ["--build", build, "--parallel", os.cpu_count() or 1],
                      ["--install", build, "--prefix", prefix]):
        subprocess.run(["cmake", *map(str, arguments)], check=True)
    return prefix


def place_in_wheel(path: Path) -> str:
    return str(path.relative_to(PACKAGES)) if path.parts[0] == PACKAGES else f"{NAME}.data/data/{path}"


def add(wheel: zipfile.ZipFile, name: str, content: bytes, mode: int = 0o100644) -> str:
    """Returns the file's line of RECORD."""
    entry = zipfile.ZipInfo(name)
    entry.external_attr = mode << 16
    wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    name = f"{NAME}-{TAG}.whl"
    with tempfile.TemporaryDirectory() as folder:
        prefix = install(Path(folder))
        with zipfile.ZipFile(Path(wheel_directory, name), "w") as wheel:
            # A wheel has no links, so these become copies.
            record = [add(wheel, place_in_wheel(path.relative_to(prefix)), path.read_bytes(), path.stat().st_mode)
                      for path in sorted(prefix.rglob("*")) if path.is_file()]
            record += [add(wheel, f"{NAME}.dist-info/{file}", text.encode()) for file, text in DESCRIPTIONS.items()]
            add(wheel, f"{NAME}.dist-info/RECORD", "".join([*record, f"{NAME}.dist-info/RECORD,,\n"]).encode())
    return name


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: object = None) -> str:
    """Without this, pip would compile everything twice."""
    folder = Path(metadata_directory, f"{NAME}.dist-info")
    folder.mkdir()
    for file, text in DESCRIPTIONS.items():
        (folder / file).write_text(text)
    return folder.name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    name = f"{NAME}.tar.gz"
    subprocess.run(["git", "-C", str(SOURCE), "archive", f"--prefix={NAME}/",
                    f"--add-virtual-file={NAME}/PKG-INFO:{DESCRIPTIONS['METADATA']}",
                    "-o", str(Path(sdist_directory, name).resolve()), "HEAD"], check=True)
    return name

"""Runs the benchmarks and prints a table of the results."""
import argparse
import importlib
import re
import sys
import time
from pathlib import Path

from harness import Bench

HERE = Path(__file__).resolve().parent


def main() -> None:
    sys.dont_write_bytecode = True
    areas = sorted(path.stem for path in HERE.glob("*.py") if re.search(r"\ndef (headline|others)\(", path.read_text()))
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("areas", nargs="*", metavar="AREA", help=f"any of: {', '.join(areas)} (default: all)")
    parser.add_argument("--scale", type=float, default=1, help="the inputs' size, as a share of the stated one")
    parser.add_argument("--build", type=Path, default=HERE.parent / "build", help="the build folder")
    parser.add_argument("--headline", action="store_true", help="only the rows that docs/performance.md has")
    parser.add_argument("--inputs", type=Path, help="the folder in which inputs are made and kept for later runs "
                        "(default: bench-inputs/SCALE in the build folder)")
    options = parser.parse_args()
    if unknown := set(options.areas) - set(areas):
        parser.error(f"no such area: {', '.join(unknown)}")

    build = options.build.resolve()
    inputs = (options.inputs or build / "bench-inputs" / f"{options.scale:g}").resolve()
    inputs.mkdir(parents=True, exist_ok=True)
    bench = Bench(build / "tracefold", build / "bench", inputs, options.scale)
    try:
        for area in options.areas or areas:
            module = importlib.import_module(area)
            for part in ["headline"] if options.headline else ["headline", "others"]:
                if hasattr(module, part):
                    print(f"{area}, {part}:", flush=True)
                    started = time.monotonic()
                    getattr(module, part)(bench)
                    bench.note(f"that took {time.monotonic() - started:.0f} s")
    finally:
        print(f"\n{bench.table()}")


if __name__ == "__main__":
    main()

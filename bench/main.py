"""Runs the benchmarks and prints the table that docs/performance.md holds."""
import argparse
import importlib
import sys
from pathlib import Path

from harness import Bench

HERE = Path(__file__).resolve().parent


def main() -> None:
    sys.dont_write_bytecode = True
    areas = sorted(path.stem for path in HERE.glob("*.py") if "\ndef run(bench" in path.read_text())
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("areas", nargs="*", metavar="AREA", help=f"any of: {', '.join(areas)} (default: all)")
    parser.add_argument("--scale", type=float, default=1, help="the inputs' size, as a share of the stated one")
    parser.add_argument("--build", type=Path, default=HERE.parent / "build", help="the build folder")
    options = parser.parse_args()
    if unknown := set(options.areas) - set(areas):
        parser.error(f"no such area: {', '.join(unknown)}")

    build = options.build.resolve()
    bench = Bench(build / "tracefold", build / "bench", build / "bench-inputs" / f"{options.scale:g}", options.scale)
    bench.folder.mkdir(parents=True, exist_ok=True)
    for area in options.areas or areas:
        print(f"{area}:", flush=True)
        importlib.import_module(area).run(bench)
    print(f"\n{bench.table()}")


if __name__ == "__main__":
    main()

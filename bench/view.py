"""`view`, asked as its page asks: the first picture, zooms and pans, and memory."""
import http.client
import json
import math
import random
import re
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

from growth import build_shapes, record_shape
from harness import MEGABYTE, Bench, geometric_mean, require
from workloads import Workload, record

WIDTH, ROWS, LEAST_SPAN = 1600, 40, 100
MOVES = 1000
THREADS = 1000
UNITS = 1500  # Of work for each thread, which makes about ten billion instructions in all.


class Viewer:
    def __init__(self, bench: Bench, trace: Path) -> None:
        self.started = time.perf_counter()
        self.process = subprocess.Popen([bench.tracefold, "view", "--no-open", trace], stdout=subprocess.PIPE,
                                        stderr=subprocess.DEVNULL, text=True)
        assert self.process.stdout
        with self.process.stdout as printed:
            self.address = urlsplit(printed.readline().strip())
        require(bool(self.address.port), f"view {trace} printed no address")
        self.connection = self.connect()

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection(self.address.netloc)

    def fetch(self, connection: http.client.HTTPConnection, question: str, parameters: dict[str, Any]) -> bytes:
        connection.request("GET", f"{self.address.path}api/{question}?{urlencode(parameters)}")
        response = connection.getresponse()
        body = response.read()
        require(response.status == 200, f"{question} {parameters}: {body[:500]!r}")
        return body

    def ask(self, question: str, parameters: dict[str, Any] | None = None) -> Any:
        connection = self.connect()
        try:
            return json.loads(self.fetch(connection, question, parameters or {}))
        finally:
            connection.close()

    def age(self) -> float:
        return time.perf_counter() - self.started

    def first_picture(self, workload: Workload) -> float:
        with ThreadPoolExecutor() as pool:
            list(pool.map(self.ask, ["heading", "health", "functions"]))
        require(self.ask("flame")["totals"] == [workload.instructions], f"{workload.name}: a wrong flame graph")
        return self.age()

    def time_picture(self, parameters: dict[str, Any]) -> float:
        started = time.perf_counter()
        body = self.fetch(self.connection, "timeline", parameters)
        seconds = time.perf_counter() - started
        pictures = json.loads(body)["pictures"]
        require(any(picture["calls"] or picture["dense"] for picture in pictures) or parameters["rows"][0] != "0",
                f"a blank picture: {parameters}")
        return seconds

    def peak_bytes(self) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", status)[0])

    def close(self) -> None:
        self.connection.close()
        self.process.terminate()
        self.process.wait()


def sight(tracks: list[Any], first_track: int, first_row: int, start: int, end: int) -> dict[str, Any]:
    """The question for the rows that fit on a screen, from that row of that track down."""
    rows: dict[int, str] = {}
    left = ROWS
    for number in range(first_track, len(tracks)):
        if count := min(left, tracks[number]["depths"] - first_row):
            rows[number] = f"{first_row}-{first_row + count - 1}"
        left, first_row = left - count, 0
    return {"tracks": ",".join(map(str, rows)), "rows": ",".join(rows.values()), "from": start, "to": end,
            "width": WIDTH}


def moves(timeline: Any) -> Iterator[dict[str, Any]]:
    """Zooms to log-uniform spans, each at a time when the first track in sight ran, and a pan after each."""
    chance = random.Random(1)
    tracks, whole = timeline["tracks"], timeline["last"] - timeline["first"]
    for _ in range(MOVES // 2):
        number = chance.choice([number for number, track in enumerate(tracks) if track["depths"]])
        track = tracks[number]
        row = chance.choice([0, chance.randint(0, max(0, min(ROWS, track["depths"] - ROWS)))])
        span = int(math.exp(chance.uniform(math.log(LEAST_SPAN), math.log(whole))))
        middle = chance.randint(track["first"], track["last"])
        for centre in middle, min(middle + span // 2, track["last"]):
            start = max(timeline["first"], min(centre - span // 2, timeline["last"] - span))
            yield sight(tracks, number, row, start, start + span)


def time_first_picture(bench: Bench, workload: Workload) -> float:
    viewer = Viewer(bench, workload.trace)
    try:
        return viewer.first_picture(workload)
    finally:
        viewer.close()


def first_pictures(bench: Bench, label: str, workloads: list[Workload]) -> None:
    ratios = []
    for workload in workloads:
        top = bench.time([bench.tracefold, "top", workload.trace], workload.is_counted_in, runs=2).seconds
        first = min(time_first_picture(bench, workload) for _ in range(2))
        bench.note(f"{workload.name}, {label}: top {top:.2f} s; flame graph {first:.2f} s")
        ratios.append(first / top)
    bench.figure(f"`view` on {label}: the first picture", "`top`'s time", geometric_mean(ratios), "x", at_most=1.5)


def time_moves(bench: Bench, workload: Workload) -> tuple[float, float]:
    """The milliseconds of a move at the 99th percentile, and the peak megabytes beyond the trace."""
    viewer = Viewer(bench, workload.trace)
    try:
        viewer.first_picture(workload)
        timeline = viewer.ask("tracks")
        viewer.ask("timeline", sight(timeline["tracks"], 0, 0, timeline["first"], timeline["last"]))
        first_timeline = viewer.age()
        while viewer.ask("progress")["work"]:
            time.sleep(0.01)
        times = sorted(1e3 * viewer.time_picture(move) for move in moves(timeline))
        megabytes = (viewer.peak_bytes() - workload.trace.stat().st_size) / MEGABYTE
    finally:
        viewer.close()
    slow = times[math.ceil(0.99 * len(times)) - 1]
    bench.note(f"{workload.name}, {workload.instructions:.2g} instructions: timeline {first_timeline:.2f} s; a move "
               f"{times[len(times) // 2]:.1f} ms, at the 99th percentile {slow:.1f} ms, at most {times[-1]:.0f} ms; "
               f"{megabytes:.0f} MB")
    return slow, megabytes


def zooms_and_pans(bench: Bench, label: str, workloads: list[Workload]) -> None:
    times, megabytes = zip(*(time_moves(bench, workload) for workload in workloads))
    bench.figure(f"`view` on {label}: a zoom or pan at the 99th percentile, on the worst trace", "", max(times), " ms",
                 at_most=30)
    bench.figure(f"`view` on {label}: peak memory beyond the trace", "", max(megabytes), " MB", at_most=500)


def headline(bench: Bench) -> None:
    first_pictures(bench, "a billion instructions", record(bench, int(1e9 * bench.scale)))
    zooms_and_pans(bench, "ten billion instructions", record(bench, int(1e10 * bench.scale)))


def others(bench: Bench) -> None:
    first_pictures(bench, "ten billion instructions", record(bench, int(1e10 * bench.scale)))
    threads = [record_shape(bench, build_shapes(bench), "busy-threads", THREADS, max(1, round(UNITS * bench.scale)))]
    first_pictures(bench, "1,000 threads", threads)
    zooms_and_pans(bench, "1,000 threads", threads)

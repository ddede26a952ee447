"""Steps among calls, which skip chunks, against the whole stream of calls."""
import bisect
import os
import random
from collections import defaultdict
from itertools import islice, pairwise
from pathlib import Path

import tracefold
from stacks_support import StacksCase, as_from_a_cpu
from tracefold import Call, CallKind, Edge

# The sanitizer's runtime is for this process, not for the tools that it starts.
os.environ.pop("LD_PRELOAD", None)
BY_SWITCH = 3
SMALL_CHUNKS = ["--psb-period", "2K", "--no-return-compression"]


def edge_of(event):
    return Edge.SWITCH if event.code == BY_SWITCH else Edge.UNSEEN if event.is_unseen else Edge.SEEN


class Truth:
    """The calls that hold any item, by depth and in order."""

    def __init__(self, thread, inlines):
        self.levels, entries, names = defaultdict(list), [], {}
        with thread.calls(inlines=inlines, untimed=True) as calls:
            for event in calls:
                if event.kind == CallKind.ENTER:
                    entries.append(event)
                elif event.kind == CallKind.EXIT and (entry := entries.pop()).id < event.id:
                    if entry.function not in names:
                        names[entry.function] = calls.function(entry.function)[:2]
                    self.levels[entry.depth].append(Call(entry.id, event.id, *names[entry.function], entry.depth,
                                                         edge_of(entry), edge_of(event), False))

    def stack(self, id):
        """Innermost first."""
        stack = []
        while at := bisect.bisect(self.levels[len(stack)], id, key=lambda call: call.start_id):
            if (call := self.levels[len(stack)][at - 1]).end_id <= id:
                break
            stack.append(call)
        return stack[::-1]

    def two_from(self, depth, first, end):
        at = bisect.bisect_left(self.levels[depth], first, key=lambda call: call.start_id)
        return [call for call in self.levels[depth][at:at + 2] if call.end_id <= end]

    def two_before(self, depth, first, end):
        at = bisect.bisect(self.levels[depth], end, key=lambda call: call.end_id)
        return [call for call in self.levels[depth][max(at - 2, 0):at][::-1] if call.start_id >= first]


class Navigation(StacksCase):
    def assert_calls(self, found, expected):
        self.assertEqual([call._replace(is_inlined=False) for call in found if call], expected)

    def check_item(self, navigator, truth, id, rng):
        stack, call = [], navigator.call_at(id)
        while call and len(stack) < 40:
            stack.append(call)
            call = navigator.caller(call)
        self.assert_calls(stack, truth.stack(id)[:40])
        for call in rng.sample(stack, min(len(stack), 3)):
            first, end, depth = call.start_id, call.end_id, call.depth
            self.assert_calls([navigator.next(call)], truth.two_from(depth, end, 2**64)[:1])
            self.assert_calls([navigator.previous(call)], truth.two_before(depth, 0, first)[:1])
            for at in id, first, end:
                self.assert_calls(islice(navigator.callees(call, at), 2), truth.two_from(depth + 1, at, end))
                self.assert_calls(islice(navigator.callees(call, at, forwards=False), 2),
                                  truth.two_before(depth + 1, first, at))

    def check(self, path, inlines=False):
        """Returns the kinds of edge that the trace has."""
        rng, edges = random.Random(1), set()
        with tracefold.open(path) as trace:
            for thread in trace.threads:
                truth, items = Truth(thread, inlines), thread.stats().items
                navigator = thread.navigator(inlines=inlines)
                calls = [call for level in truth.levels.values() for call in level]
                ids = [0, items - 1, *(rng.randrange(items) for _ in range(20))] if items else []
                for call in rng.sample(calls, min(len(calls), 5)):
                    ids += [call.start_id, call.end_id - 1, min(call.end_id, items - 1)]
                for id in ids:
                    with self.subTest(path=Path(path).name, tid=thread.tid, id=id):
                        self.check_item(navigator, truth, id, rng)
                self.assertIsNone(navigator.call_at(items))
                edges |= {call.end for call in calls}
        return edges

    def test_unusual_control_flow(self):
        for source in "long_jump.c", "exceptions.cpp", "recursion.c", "tail_calls.c", "signals.c":
            _, trace = self.record(source, ["-O2"], SMALL_CHUNKS)
            self.check(trace)
            self.check(as_from_a_cpu(trace))

    def test_a_frame_that_is_handed_over_and_back_is_a_new_call(self):
        _, path = self.record("ping_pong.c", ["-O2"], SMALL_CHUNKS)
        self.check(path)
        with tracefold.open(path) as trace:
            thread, = trace.threads
            navigator = thread.navigator()
            main = navigator.call_at(next(thread.cursor().find(function="main")).id)
            self.assertEqual([call.function for call in navigator.callees(main)], ["ping", "pong"] * 5 + ["ping"])

    def test_coroutines(self):
        for source, flags in ("coroutines.c", ["-O2"]), ("requests.c", ["-O2", "-pthread"]):
            _, trace = self.record(source, flags, SMALL_CHUNKS)
            self.assertIn(Edge.SWITCH, self.check(trace))
            self.check(as_from_a_cpu(trace))

    def test_a_coroutine_is_followed_from_thread_to_thread(self):
        _, path = self.record("requests.c", ["-O2", "-pthread"], SMALL_CHUNKS)
        with tracefold.open(path) as trace:
            stints = defaultdict(lambda: defaultdict(list))  # By strand and thread: the thread, first and last items.
            for thread in trace.threads:
                switches = [event for event in thread.calls() if event.kind == CallKind.SWITCH]
                for event, end in zip(switches, [event.id for event in switches[1:]] + [thread.stats().items]):
                    if event.value:
                        stints[event.value][thread.tid].append((thread.tid, event.id, end - 1))
            navigators = {thread.tid: thread.navigator() for thread in trace.threads}

            def follow(tid, id, forwards):
                call = navigators[tid].call_at(id)
                while caller := navigators[tid].caller(call):
                    call = caller
                found = navigators[tid].follow_switch(call, forwards=forwards)
                return found and (found[0].tid, found[1])

            # Two threads' estimated times can cross, so the order is the program's: the threads take turns.
            def in_order(by_thread):
                second, first = sorted(by_thread.values(), key=len)
                self.assertEqual((len(first), len(second)), (21, 20))
                return [stint for turn in zip(first, second) for stint in turn] + first[-1:]
            strands = [in_order(by_thread) for by_thread in stints.values()]
            self.assertEqual(len(strands), 3)
            pairs = [pair for strand in strands for pair in pairwise(strand)]
            for (tid, _, last), (next_tid, first, _) in random.Random(1).sample(pairs, min(len(pairs), 100)):
                self.assertEqual(follow(tid, last, True), (next_tid, first))
                self.assertEqual(follow(next_tid, first, False), (tid, last))
            for *_, (tid, _, last) in strands:
                self.assertIsNone(follow(tid, last, True))

    def test_inlined_calls(self):
        _, path = self.record("inlines.c", ["-O2", "-g"], SMALL_CHUNKS)
        self.check(path, inlines=True)
        with tracefold.open(path) as trace:
            thread, = trace.threads
            navigator = thread.navigator(inlines=True)
            inner = navigator.caller(navigator.call_at(next(thread.cursor().find(function="marker")).id))
            self.assertEqual((inner.function, inner.is_inlined), ("inner", True))

    def test_gaps(self):
        _, path = self.record("ping_pong.c", ["-O2"], SMALL_CHUNKS)
        data, rng = bytearray(Path(path).read_bytes()), random.Random(2)
        psb, overflow = b"\x02\x82" * 8, b"\x02\xf3"
        starts = [at for at in range(len(data)) if data.startswith(psb, at)]
        for at in rng.sample(starts, 12):
            data[at + 100:at + 102] = overflow
        Path(path).write_bytes(data)
        with tracefold.open(path) as trace:
            self.assertGreater(sum(trace.threads[0].stats().gaps.values()), 5)
        self.check(path)
        self.check(as_from_a_cpu(path))

"""last_call.py TRACE FUNCTION: who called a function last, and what share of the run it took."""
import sys

import tracefold


def main(path: str, function: str) -> None:
    with tracefold.open(path) as trace:
        cursor = trace.threads[0].cursor()
        if next(cursor.find(function=function), None) is None:
            sys.exit(f"{function} never ran")
        print(f"last called at id {cursor.position}:", " < ".join(ascii(frame.function) for frame in cursor.stack()))

        costs = trace.profile().stacks()
        inside = sum(cost for stack, cost in costs.items() if function in stack)
        print(f"{inside} of {sum(costs.values())} instructions")


if __name__ == "__main__":
    main(*sys.argv[1:])

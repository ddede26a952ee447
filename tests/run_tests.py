"""As `python -m unittest`, but it is a failure if no test ran, or if one was skipped for an undeclared reason.

With --marked, it runs only those tests of the current folder that want a build with no sanitizer.
"""
import os
import sys
import unittest

sys.path[:0] = [os.getcwd(), os.path.join(os.path.dirname(__file__), "cli")]


def marked(suite):
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from marked(test)
        elif any(hasattr(part, "wants_plain_build") for part in (test, getattr(test, test.id().rpartition(".")[2]))):
            yield test


def main():
    from skips import is_expected

    if sys.argv[1:] == ["--marked"]:
        loader = unittest.TestLoader()
        tests = loader.discover(".")
        if loader.errors:
            sys.exit("\n".join(loader.errors))
        result = unittest.TextTestRunner(verbosity=2).run(unittest.TestSuite(marked(tests)))
    else:
        result = unittest.main(module=None, exit=False).result
    unexpected = [f"{test} was skipped: {reason}" for test, reason in result.skipped if not is_expected(reason)]
    if unexpected:
        sys.exit("\n".join([*unexpected, "tests/cli/skips.py has the reasons that are expected"]))
    if not result.testsRun and not result.skipped:
        sys.exit("no test ran")
    sys.exit(not result.wasSuccessful())


if __name__ == "__main__":
    main()

"""A terminal for tests, in a tmux server of their own: keys go in, and the pane is read."""
import os
import re
import signal
import time

from support import Case, tool


class TerminalCase(Case):
    def tmux(self, *arguments):
        environment = {name: value for name, value in os.environ.items() if name not in ("NO_COLOR", "TMUX")}
        return tool("tmux", "-u", "-f", os.devnull, "-S", self.socket, *arguments, cwd=self.folder,
                    env={**environment, "LC_ALL": "C.UTF-8"})

    def start(self, command, columns=80, lines=24):
        """Afterwards the shell says whether the terminal's modes are as they were."""
        self.socket = self.folder / f"tmux-{time.monotonic_ns()}"
        script = (f'trap : INT; modes=$(stty -g); echo before; {command}; echo "status $?"; '
                  '[ "$(stty -g)" = "$modes" ] && echo restored; read line')
        self.tmux("new-session", "-d", "-x", columns, "-y", lines, "sh", "-c", script)
        self.addCleanup(self.stop, self.socket)

    @staticmethod
    def stop(socket):
        """Not by a hang-up, during which LeakSanitizer can spin for ever."""
        os.killpg(int(tool("tmux", "-S", socket, "display-message", "-p", "#{pane_pid}")), signal.SIGKILL)

    def expect(self, pattern, *keys, styled=False):
        if keys:
            self.tmux("send-keys", *keys)
        deadline = time.monotonic() + 20
        while True:
            pane = self.tmux("capture-pane", "-p", *["-e"] * styled)
            if re.search(pattern, pane, re.M):
                return pane
            self.assertLess(time.monotonic(), deadline, f"no {pattern!r} in:\n{pane}")
            time.sleep(0.01)

    def expect_restored(self, status, *keys):
        pane = self.expect(rf"\Abefore\n(.*\n)*.*status {status}\nrestored", *keys)
        self.assertEqual(self.tmux("display", "-p", "#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}"), "0 1 0\n")
        return pane

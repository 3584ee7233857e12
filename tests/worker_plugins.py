"""Plugins for the workers of a test's own cluster, which must be able to import them."""

import os

from distributed import WorkerPlugin


class DieOnce(WorkerPlugin):
    """The first worker to start its `nth` task on rows ends at once, as if killed, and leaves the file `grave`."""

    def __init__(self, nth, grave):
        self.left, self.grave = nth, grave

    def transition(self, key, start, finish, **details):
        if finish == "executing" and str(key).startswith("_apply"):
            self.left -= 1
            if not self.left:
                try:
                    self.grave.touch(exist_ok=False)
                except FileExistsError:
                    return
                os._exit(1)

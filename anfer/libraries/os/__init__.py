"""`os`, as far as it names data files."""

import os

PARTS = dict.fromkeys([os.path.__name__, "os.fspath", "os.getcwd", "os.listdir", "os.sep", "os.pardir"], "paths")

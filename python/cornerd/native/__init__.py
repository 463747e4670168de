"""libcornerd through ctypes, for `cornerd.Engine`."""

"""Run a command, then print its seconds and peak memory in MB. Needs Linux or macOS.

This is a process of its own because a child's peak memory starts at its parent's.
"""

import resource
import subprocess
import sys
import time

if __name__ == "__main__":
    start = time.perf_counter()
    done = subprocess.run(sys.argv[1:], capture_output=True, text=True)
    seconds = time.perf_counter() - start
    if done.returncode:
        sys.exit(done.stderr or f"{sys.argv[1]} ended with status {done.returncode}")
    unit = 1 if sys.platform == "darwin" else 1024
    print(seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit / 1e6)

"""Runs the speed benchmarks in turn, each in a process of its own: all of them, or those named."""

import subprocess
import sys

SPEED = (
    *("speed.replay", "speed.scale", "speed.readers", "speed.pages"),
    *("kafka.speed", "kafka.latency", "models.speed", "pairs.scan", "state.restart"),
)

if __name__ == "__main__":
    failed = []
    for name in sys.argv[1:] or SPEED:
        print(f"\n== {name}", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=False).returncode:
            failed.append(name)
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)

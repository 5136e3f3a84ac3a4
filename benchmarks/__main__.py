"""Runs the speed benchmarks in turn, each in a process of its own: all of them, or those named."""

import subprocess
import sys

SPEED = ("models.speed", "replay", "kafka_speed", "kafka_latency", "scale", "pairs.scan", "readers", "restart", "pages")

if __name__ == "__main__":
    failed = []
    for name in sys.argv[1:] or SPEED:
        print(f"\n== {name}", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=False).returncode:
            failed.append(name)
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)

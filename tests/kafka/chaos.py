"""Three workers under faults, for a test and for a benchmark."""

import random
import signal
import time
from collections import Counter

from tests.kafka.rig import until

FULL_PLAN = [
    *("kill", "kill", "leave", "kill", "join", "kill", "freeze", "kill", "kill"),
    *("restart the broker", "kill", "leave", "kill", "join", "kill", "kill"),
]


def run_under_faults(deployment, broker, batches, plan, seed=1):
    """Each fault strikes a worker that has shards, just after new input, so that it finds work in hand.

    `batches` is one list of batches of history for each fault, and one more. Returns a count of the faults.
    """
    chance = random.Random(seed)
    workers = [deployment.worker() for _ in range(3)]
    struck = Counter()
    deployment.publish(batches[0])
    for number, (fault, history) in enumerate(zip(plan, batches[1:], strict=True)):
        # Only every other fault waits for the recovery from the last one.
        if number % 2 == 0:
            deployment.drain(*workers)
        deployment.publish(history)
        time.sleep(chance.uniform(0, 0.1))
        victim = chance.choice([worker for worker in workers if "Working for shards" in worker.log] or workers)
        until(lambda victim=victim: "Working for shards" in victim.log, "shards", deployment.patience_s)
        progress = deployment.wait_for(lambda *_: True, workers)
        struck["with input unprocessed"] += progress.input_offset < deployment.input_end()
        struck[fault] += 1
        if fault == "restart the broker":
            for worker in workers:  # one that has never reached a broker soon gives up
                until(lambda worker=worker: "Working for shards" in worker.log, "shards", deployment.patience_s)
            broker.process.kill()
            broker.start()
        elif fault == "freeze":  # it wakes as a zombie: others own its shards, and it does not know yet
            with victim.frozen():
                deployment.drain(*workers)
        if fault in ("kill", "leave"):
            exit_code = victim.stop(signal.SIGKILL if fault == "kill" else signal.SIGTERM)
            assert fault == "kill" or exit_code == 0, victim.log
            workers.remove(victim)
        if fault in ("kill", "join"):
            workers.append(deployment.worker())
    deployment.drain(*workers)
    for worker in deployment.processes:
        assert "Traceback" not in worker.log, worker.log
    return struck

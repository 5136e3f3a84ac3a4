"""What `publish` does: catalog rows, then history, then the live feeds."""

import logging
from collections.abc import Sequence

from tqdm import tqdm

from schemas.errors import UserError
from schemas.settings.root import Settings
from stream.files.history import History
from stream.files.reading import load_descriptions
from stream.files.selection import Selection
from stream.kafka.cluster.running import Wait, blocking, entered
from stream.kafka.intake.publisher import Publisher, open_publisher
from stream.process.clock import now_us

log = logging.getLogger(__name__)

BATCH_SETS = 20_000


def publish(settings: Settings, paths: Sequence[str], selection: Selection, poll: bool, await_workers: bool) -> None:
    satcat, missions = load_descriptions(settings)
    with blocking() as wait, entered(wait, open_publisher(settings.kafka)) as publisher:
        unusable = []
        if paths:
            publisher.refuse_if_live()
            with History(paths, selection, latest_us=now_us()) as history:
                if not history.set_count:
                    raise UserError("The input has no usable element set. Nothing was published.")
                wait(publisher.describe(satcat, missions))
                _send_history(history, min(BATCH_SETS, settings.kafka.checkpoint_sets), publisher, wait)
                unusable = history.unusable_paths
        else:
            wait(publisher.describe(satcat, missions))
        if await_workers:
            wait(publisher.wait_for_workers())
        if unusable:
            raise UserError(f"Nothing usable in {', '.join(map(str, unusable))}. The rest was published.")
    if poll:
        from stream.kafka.intake.polling import poll_for_ever  # slow to import

        poll_for_ever(settings)


def _send_history(history: History, batch_sets: int, publisher: Publisher, wait: Wait) -> None:
    with tqdm(total=history.set_count, unit=" sets", unit_scale=True, disable=None) as bar:
        for sets, inputs in history.named_chunks(batch_sets):
            wait(publisher.send_history(sets, inputs))
            bar.update(len(sets))
    log.info("Published %d sets as history, and rejected %d records", history.set_count, history.rejected_count)

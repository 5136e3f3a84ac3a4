"""Compiles the loop for long histories of TLEs, which the demo does not reach. The image's build runs it."""

from stream.process.caches import use_caches


def replay_a_long_history() -> None:
    from monitor.engine import FEWEST_TO_SKIM, Monitor
    from schemas.elsets import in_arrival_order
    from schemas.settings.detection import DetectionSettings
    from stream.simulation.craft import START_DAY, new_craft
    from stream.simulation.motion import new_orbits
    from stream.simulation.sky import Sky
    from stream.weights import load_weights

    sets = Sky(new_craft(new_orbits(1, START_DAY, 900.0)), seed=0).sets(FEWEST_TO_SKIM)
    sets["known_us"] = sets["epoch_us"]
    Monitor(DetectionSettings(), load_weights()).process(in_arrival_order(sets), "replay")


if __name__ == "__main__":
    use_caches()  # before Numba is imported
    replay_a_long_history()

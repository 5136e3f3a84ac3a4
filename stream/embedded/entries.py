"""Sets as an entry for the journal and the replica."""

import numpy as np

from monitor.arrays import State, packed_json, unpacked_json
from schemas.elsets import ElementSets
from schemas.inputs import UNNAMED, Inputs
from schemas.messages.common import Mode


def entry_of(sets: ElementSets, mode: Mode, inputs: Inputs = UNNAMED) -> State:
    entry = {"sets": sets, "mode": np.array(mode), "input_names": packed_json(list(inputs.names))}
    return entry if inputs.of_sets is None else {**entry, "inputs": inputs.of_sets}


def inputs_of(entry: State) -> Inputs:
    return Inputs(unpacked_json(entry["input_names"]), entry.get("inputs")) if "input_names" in entry else UNNAMED

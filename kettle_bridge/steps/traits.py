"""What a step type tells the planner, the PDI engine, `check` and lineage about itself."""

from enum import Flag, auto


class Trait(Flag):
    """Each holds whatever the step's options are, even those that only PDI runs."""

    NONE = 0
    ROW_BY_ROW = auto()  # it keeps nothing from one row for the next
    ONLY_ADDS_FIELDS = auto()  # the incoming fields go on unchanged
    KEEPS_VALUES = auto()  # it only drops, routes or reorders rows
    PICKS_HOPS = auto()  # it chooses the hop for each row
    UNORDERED = auto()  # Kettle gives its rows in no fixed order
    ORDERS_INPUTS = auto()  # it takes several hops in a fixed order
    ONE_LAYOUT = auto()  # the hops that its options name must carry the same fields
    SEPARATE_INPUTS = auto()  # no two of its incoming hops merge
    HAS_EFFECTS = auto()  # it may matter even if nothing reads its rows
    STOPS_RUN = auto()  # it exists to fail the run, so it runs on a side branch too
    CALLS_FILE = auto()  # it runs another transformation or job
    OPENS_FOR_FIELDS = auto()  # to name its fields, PDI opens a file or a server
    FETCHES_ROWS = auto()  # with no hop into it, it reads its rows from outside
    FED_BY_CALLER = auto()  # its rows come from whatever runs the transformation
    INJECTOR = auto()  # it marks a file that was made for embedding, and declares all its fields
    READS_COUNTS = auto()  # it reports other steps' counts, which only a run in one process has while it runs
    MAPPING_INPUT = auto()
    MAPPING_OUTPUT = auto()

    LOOKUP = ROW_BY_ROW | ONLY_ADDS_FIELDS

"""The traits of stock step types that only PDI runs, for partitioning and for the PDI engine."""

from kettle_bridge.steps.traits import Trait

PDI_ONLY_TRAITS = {
    "filelocked": Trait.LOOKUP,
    "webserviceavailable": Trait.LOOKUP,
    "xslt": Trait.LOOKUP,
    "creditcardvalidator": Trait.LOOKUP,
    "cubeinput": Trait.OPENS_FOR_FIELDS,
    "olapinput": Trait.OPENS_FOR_FIELDS,
    "sasinput": Trait.OPENS_FOR_FIELDS,
    "singlethreader": Trait.OPENS_FOR_FIELDS | Trait.CALLS_FILE,
}

"""The fullname transformation one row at a time, as any other host would run it: python examples/embedding.py"""

from importlib.resources import files

from kettle_bridge import KettleBridge

with KettleBridge() as bridge:
    fields = [bridge.get_field_holder("firstname", "String"), bridge.get_field_holder("lastname", "String")]
    bridge.start_transformation(files("kettle_bridge.transforms") / "fullname.ktr", fields)
    for person in (["fsj-firstname", "jwcdf-name"], ["ada", "Lovelace"]):
        bridge.add_row(person)
        print(bridge.next_row())
    bridge.finish_transformation()

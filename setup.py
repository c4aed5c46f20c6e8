from setuptools import find_packages, setup

# setup.cfg can search only one folder, and udfs/ installs under another name.
setup(
    packages=[
        *find_packages(include=["kettle_bridge", "kettle_bridge.*"]),
        "kettle_bridge.udfs",
        *(f"kettle_bridge.udfs.{name}" for name in find_packages("udfs")),
        "kettle_bridge.transforms",
        "kettle_bridge.examples",
    ]
)

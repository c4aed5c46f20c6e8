"""`python -m tests.runtimes pig|hive ARGUMENT...` stands in for the host's own command. Alone, it only fetches."""

import os
import subprocess
import sys
import tempfile

from tests.runtimes import COMMANDS, HERE, jars

if len(sys.argv) == 1:
    for host in (pom.parent.name for pom in sorted(HERE.glob("*/pom.xml"))):
        jars(host)
elif sys.argv[1] not in COMMANDS:
    sys.exit(__doc__)
else:
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as tasks:
        # Tasks run in the working directory, so it is an empty one. Files that are named must still be found.
        arguments = [os.path.abspath(word) if os.path.exists(word) else word for word in sys.argv[2:]]
        sys.exit(subprocess.call([*COMMANDS[sys.argv[1]](scratch), *arguments], cwd=tasks))

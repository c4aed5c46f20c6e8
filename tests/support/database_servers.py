"""Real PostgreSQL and MariaDB servers, each in a temporary folder and on a free loopback port."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

HOST, USER, PASSWORD = "127.0.0.1", "etl", "s3cret-of-the-tests"
START_SECONDS = 240


class Server:
    """A context manager. With `durable`, commits wait for the disk, as on a production server."""

    kind = account = stop_signal = None

    def __init__(self, durable=False):
        self.durable, self.process, self.port = durable, None, None

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix=f"kettle-{self.kind}-"))
        # Neither server runs as root.
        self._as = {"cwd": self.folder} | ({"user": self.account} if os.geteuid() == 0 else {})
        try:
            if "user" in self._as:
                shutil.chown(self.folder, self.account)
            made = subprocess.run(self._install_command(), capture_output=True, text=True, **self._as)
            assert made.returncode == 0, made.stdout + made.stderr
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self.process:
            self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self):
        """Also starts it again after `kill`, with its data, on a new port."""
        for _ in range(3):  # another process may take the port first
            with socket.create_server((HOST, 0)) as probe:
                self.port = probe.getsockname()[1]
            with open(self.folder / "server.log", "ab") as log:
                self.process = subprocess.Popen(self._start_command(), stdout=log, stderr=log, **self._as)
            deadline = time.monotonic() + START_SECONDS
            while self.process.poll() is None and time.monotonic() < deadline:
                with suppress(self.driver().OperationalError):
                    return self.connect().close()
                time.sleep(0.2)
            self.kill()
        raise AssertionError(f"{self.kind} did not start:\n{(self.folder / 'server.log').read_text()}")

    def kill(self):
        """End it as a crash does."""
        self.process.send_signal(self.stop_signal)
        self.process.wait()


class PostgreSQL(Server):
    kind, account = "postgresql", "postgres"
    stop_signal = signal.SIGQUIT  # unlike SIGKILL, it takes the server's other processes along

    def driver(self):
        import psycopg

        return psycopg

    def connect(self, database="postgres"):
        address = {"host": HOST, "port": self.port, "dbname": database}
        return self.driver().connect(**address, user=USER, password=PASSWORD, autocommit=True, prepare_threshold=None)

    def _program(self, name):
        return _program(name, *sorted(Path("/usr/lib/postgresql").glob("*/bin")))

    def _install_command(self):
        (self.folder / "password").write_text(PASSWORD)
        (self.folder / "password").chmod(0o644)
        options = f"-D data -U {USER} -A md5 --pwfile=password -E UTF8 --locale=C --no-sync"
        return [self._program("initdb"), *options.split()]

    def _start_command(self):
        settings = [f"listen_addresses={HOST}", "unix_socket_directories=", "timezone=UTC"]
        settings += [] if self.durable else ["fsync=off", "full_page_writes=off", "autovacuum=off", "jit=off"]
        return [self._program("postgres"), "-D", "data", "-p", str(self.port), *(f"--{each}" for each in settings)]


class MariaDB(Server):
    kind, account, stop_signal = "mariadb", "mysql", signal.SIGKILL

    def driver(self):
        import pymysql

        return pymysql

    def connect(self, database=None):
        address = {"host": HOST, "port": self.port, "database": database}
        return self.driver().connect(**address, user=USER, password=PASSWORD, autocommit=True, local_infile=True)

    def _common(self):
        return ["--no-defaults", f"--datadir={self.folder / 'data'}", f"--tmpdir={self.folder}"]

    def _install_command(self):
        (self.folder / "users.sql").write_text(
            f"CREATE USER IF NOT EXISTS {USER}@'{HOST}' IDENTIFIED BY '{PASSWORD}';\n"
            f"GRANT ALL ON *.* TO {USER}@'{HOST}' WITH GRANT OPTION;\n"
        )
        (self.folder / "users.sql").chmod(0o644)
        return [_program("mariadb-install-db"), *self._common(), "--skip-test-db", "--skip-name-resolve"]

    def _start_command(self):
        options = [f"--bind-address={HOST}", f"--port={self.port}", f"--socket={self.folder / 'socket'}"]
        options += [f"--init-file={self.folder / 'users.sql'}", "--skip-name-resolve", "--default-time-zone=+00:00"]
        options += ["--character-set-server=utf8mb4", "--collation-server=utf8mb4_general_ci"]
        options += [] if self.durable else ["--innodb-flush-log-at-trx-commit=2", "--debug-no-sync"]
        return [_program("mariadbd", "/usr/sbin"), *self._common(), *options]


def _program(name, *folders):
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, folders)]))
    assert found, f"{name} is not installed; Debian's packages are postgresql and mariadb-server"
    return found

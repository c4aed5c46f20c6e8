import pytest

from kettle_bridge import KettleBridgeError
from kettle_bridge.documents import install as installs
from kettle_bridge.documents.install import PdiNotFoundError, find_install, user_folder

LAUNCHER = "main=Spoon\r\nlibraries=../test:../lib:../libswt\r\nclasspath=../classes:../:../ui:../ui/images:../lib\r\n"
VERSIONS = {"8.3.0.0-371": ["system/karaf/lib/boot.jar"], "9.4.0.0-343": [], "10.2.0.0-222": [], "11.0.0.0-237": []}


def touch(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o755)
    return path


def lay_out(folder, version="9.4.0.0-343"):
    for name in (
        f"lib/kettle-core-{version}.jar",
        f"lib/kettle-engine-{version}.jar",
        "lib/a-driver.jar",
        "classes/kettle-password-encoder-plugins.xml",
        "ui/laf.properties",
        "libswt/linux/x86_64/swt.jar",
        "libswt/win64/swt.jar",
        "plugins/pdi-core-plugins/core.jar",
        "pan.sh",
        "launcher/launcher.jar",
        *VERSIONS[version],
    ):
        touch(folder / name)
    (folder / "launcher/launcher.properties").write_text(LAUNCHER)
    return folder


@pytest.fixture(autouse=True)
def bare_machine(monkeypatch, tmp_path):
    for name in ("KETTLE_HOME", "PENTAHO_JAVA_HOME", "JAVA_HOME", "JRE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(installs, "_swt_platform", lambda: "linux/x86_64")


@pytest.mark.parametrize("version", VERSIONS)
def test_class_path_is_the_launchers(tmp_path, version):
    install = find_install(lay_out(tmp_path / "my pdi", version))
    assert install.version == version
    assert [path.relative_to(install.folder).as_posix() for path in install.class_path()] == [
        *("classes", ".", "ui", "lib", "lib/a-driver.jar"),
        *(f"lib/kettle-core-{version}.jar", f"lib/kettle-engine-{version}.jar", "libswt/linux/x86_64/swt.jar"),
    ]
    assert install.plugin_folders() == [install.folder / "plugins"]


def test_folders_added_to_the_launcher_are_loaded(tmp_path):
    folder = lay_out(tmp_path / "pdi")
    (folder / "launcher/launcher.properties").write_text(LAUNCHER.replace("../test", "../drivers"))
    assert touch(folder / "drivers/mine.jar") in find_install(folder).class_path()


def test_the_option_wins_over_the_variable(tmp_path, monkeypatch):
    monkeypatch.setenv("KETTLE_HOME", str(lay_out(tmp_path / "variable")))
    assert find_install().folder == tmp_path / "variable"
    assert find_install(lay_out(tmp_path / "option")).folder == tmp_path / "option"
    with pytest.raises(PdiNotFoundError, match="typo is not a folder"):
        find_install(tmp_path / "typo")


def test_the_variable_may_name_the_parent_of_dot_kettle(tmp_path, monkeypatch):
    plugins = touch(tmp_path / "me/.kettle/plugins/mine/mine.jar").parent.parent
    monkeypatch.setenv("KETTLE_HOME", str(tmp_path / "me"))
    assert user_folder() == tmp_path / "me/.kettle"
    with pytest.raises(PdiNotFoundError, match="--kettle-home"):
        find_install()
    monkeypatch.setenv("PATH", str(lay_out(tmp_path / "on-path")))
    assert find_install().plugin_folders() == [tmp_path / "on-path/plugins", plugins]
    assert lay_out(tmp_path / "me/data-integration") == find_install().folder


def test_a_wrong_path_says_where_we_looked_and_what_was_missing(tmp_path, monkeypatch):
    with pytest.raises(PdiNotFoundError, match="KETTLE_HOME is not set"):
        find_install()
    touch(tmp_path / "lib/kettle-core-9.jar")
    monkeypatch.setenv("KETTLE_HOME", str(tmp_path))
    with pytest.raises(PdiNotFoundError) as caught:
        find_install()
    assert f"{tmp_path} has no lib/kettle-engine*.jar; {tmp_path}/data-integration is not a folder" in str(caught.value)


def test_java_is_chosen_as_pdis_scripts_choose_it(tmp_path, monkeypatch):
    install = find_install(lay_out(tmp_path / "a/b/pdi"))
    with pytest.raises(KettleBridgeError, match="No Java"):
        install.java()
    assert str(touch(tmp_path / "bin/java")) == install.java()
    monkeypatch.setenv("JAVA_HOME", str(tmp_path / "jdk"))
    with pytest.raises(KettleBridgeError, match=r"JAVA_HOME is .*no bin/java"):
        install.java()
    assert str(touch(tmp_path / "jdk/bin/java")) == install.java()
    assert str(touch(tmp_path / "a/b/java/bin/java")) == install.java()
    monkeypatch.setenv("PENTAHO_JAVA_HOME", str(tmp_path / "chosen"))
    assert str(touch(tmp_path / "chosen/bin/java")) == install.java()

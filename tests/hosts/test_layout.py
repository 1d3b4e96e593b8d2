from dshrig.hosts.layout import survey
from dshrig.hosts.wheel import repair


def test_the_copy_nearest_to_the_application_wins(tmp_path, package):
    app = package(tmp_path / "node_modules/app", "app", dependencies={"a": "*"}, peerDependencies={"b": "*"})
    a = package(app / "node_modules/a", "a", dependencies={"b": "*", "app": "*", "deep": "*"})
    package(a / "node_modules/b", "b", "2.0.0")
    package(a / "node_modules/deep", "deep")
    package(tmp_path / "node_modules/b", "b", "1.0.0")
    package(tmp_path / "node_modules/undeclared", "undeclared")
    versions = {name: found.version for name, found in survey(app, tmp_path).packages.items()}
    assert versions == {"app": "1.0.0", "a": "1.0.0", "b": "1.0.0", "deep": "1.0.0"}


def test_only_required_packages_count_as_unshipped(tmp_path, package):
    package(tmp_path / "node_modules/outside", "outside")
    app = package(
        tmp_path / "app",
        "app",
        dependencies={"outside": "*", "native": "*"},
        optionalDependencies={"native": "*"},
        peerDependencies={"peer": "*", "maybe": "*"},
        peerDependenciesMeta={"maybe": {"optional": True}},
    )
    assert survey(app, app).unshipped == {"outside", "peer"}


def test_a_hidden_package_is_copied_up_with_what_it_needs(tmp_path, package):
    app = package(tmp_path / "node_modules/app", "app", dependencies={"@s/hidden": "*", "gone": "*"})
    nest = package(tmp_path / "node_modules/other", "other") / "node_modules"
    package(nest / "@s/hidden", "@s/hidden", dependencies={"neighbour": "*"})
    package(nest / "neighbour", "neighbour")
    layout, repairs = repair(app, tmp_path)
    assert layout.packages["neighbour"].directory == tmp_path / "node_modules/neighbour"
    assert layout.unshipped == {"gone"}
    assert [note.split()[1] for note in repairs] == ["@s/hidden", "neighbour"]
    assert repair(app, tmp_path)[1] == ()

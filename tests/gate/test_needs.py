from dshrig.gate.needs import declared_needs
from dshrig.inputs.manifest import Manifest
from dshrig.plugins.patch import PatchRow
from dshrig.plugins.plugin import Plugin


def plugin(name, inserts=(), patches=(), **fields):
    rows = [(row, True) for row in inserts] + [(row, False) for row in patches]
    return Plugin(
        name=name,
        manifest=Manifest({"name": name, **fields}, "{}", has_bom=False),
        rows=tuple(PatchRow(row, name, inserted, "cordis.patch.yml", 1, {}, False) for row, inserted in rows),
    )


def test_a_plugin_needs_its_peers_and_what_it_builds_on_but_not_a_twin_of_its_own_row():
    subject = plugin(
        "a",
        inserts=["own"],
        patches=["own", "theirs"],
        peerDependencies={"peer": "*", "optional": "*"},
        peerDependenciesMeta={"optional": {"optional": True}},
        dsh={"client": {"inject": ["half/client"]}},
    )
    others = [*map(plugin, ("peer", "optional", "half", "stranger"))]
    others += [plugin("owner", inserts=["theirs"]), plugin("twin", inserts=["own"])]
    required, every = (
        {one.name for one in declared_needs(subject, others, optional_peers=optional)}
        for optional in (False, True)
    )
    assert (required, every - required) == ({"peer", "half", "owner"}, {"optional"})


def test_to_patch_a_row_of_the_host_is_not_to_need_a_plugin_that_repeats_it():
    subject, repeater = plugin("a", patches=["storage"]), plugin("repeater", inserts=["storage"])
    assert declared_needs(subject, [repeater], optional_peers=True, hosts_rows={"storage"}) == set()

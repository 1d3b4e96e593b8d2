"""What a local registry offers in place of an installed plugin."""

from dshrig.inputs.manifest import Manifest
from dshrig.upgrade.registry import Offer, Published, offer_for


def installed(name, **fields):
    return Manifest({"name": name, "version": "1.0.0", **fields}, "", has_bom=False)


def test_versions_come_in_order_with_what_they_declare(registry):
    registry.publish("a", "1.10.0", engines={"dsh": ">=0.2.0"})
    registry.publish("a", "1.0.0")
    registry.publish("a", "1.2.0", deprecated="Use the next.")
    registry.publish("a", "1.3.0-rc.1", peerDependencies={"@deepseek-ai/dsh-tools": "<0.2.0"})
    assert offer_for(installed("a"), "^1.0.0", "0.2.1-rc.2") == Offer(
        (
            Published("1.2.0", is_deprecated=True),
            Published("1.3.0-rc.1", admits_target=False),
            Published("1.10.0"),
        )
    )


def test_a_namesake_is_offered_for_a_local_plugin_only_from_its_repository(registry):
    registry.publish("a", "2.0.0", repository={"url": "git+https://github.com/Owner/a.git"})
    own = offer_for(installed("a", repository="github:owner/a"), "file:a.tgz", "0.2.1")
    assert own == Offer((Published("2.0.0"),))
    for fields in ({"repository": "other/a"}, {}):
        offer = offer_for(installed("a", **fields), "link:../a", "0.2.1")
        assert not offer.versions
        assert "not from the registry" in offer.problem


def test_a_registry_that_is_down_is_not_taken_for_one_without_versions(registry):
    assert offer_for(installed("a"), "1.0.0", "0.2.1").problem == "The registry does not have it."
    registry.shutdown()
    registry.server_close()
    assert "were not looked for" in offer_for(installed("a"), "1.0.0", "0.2.1").problem

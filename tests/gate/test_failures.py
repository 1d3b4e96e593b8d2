from dshrig.base.errors import Unavailable
from dshrig.cli.failures import explain


def test_a_run_that_stops_prints_no_token(capsys):
    assert explain(Unavailable("It threw: https://a.invalid/?token=abcd1234efgh was refused")) == 3
    assert capsys.readouterr().err == "dshrig: It threw: https://a.invalid/?token=[redacted] was refused\n"

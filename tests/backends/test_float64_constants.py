import pytest


@pytest.mark.slow
def test_the_constants_are_what_their_script_derives():
    import float64_constants

    assert float64_constants.TARGET.read_text() == float64_constants.source()

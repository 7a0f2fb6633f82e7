"""The kernel reports its work to the innermost listener."""

from symloss.kernel.meter import metered, tick


def test_a_listener_hears_only_the_work_of_its_own_block():
    outer, inner = [], []
    with metered(outer.append):
        with metered(inner.append):
            tick(1)
        tick(2)
    tick(3)
    assert (inner, outer) == ([1], [2])

PANEL = "Start"


def command() -> None:
    """See it work, with simulated devices and nothing to set up.

    It has a broker and a temporary data folder of its own, and touches no real device or gateway.
    """
    from gateway.cli.demo import run_demo

    run_demo()

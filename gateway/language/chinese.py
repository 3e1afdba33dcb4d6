"""Chinese phrases, put in the shape that the readers of actions and conditions expect."""

from gateway.language.phrases import Phraser


class ChinesePhraser(Phraser):
    pass

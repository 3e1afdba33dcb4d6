from gateway.service.core import Core
from gateway.service.fleet import Fleet
from gateway.service.parts import Parts


class TaskFiles:
    def __init__(self, parts: Parts, core: Core, fleet: Fleet) -> None:
        pass

from gateway.service.core import Core
from gateway.service.parts import Loops, Parts


class Outlets:
    def __init__(self, parts: Parts, core: Core) -> None:
        pass

    async def load(self) -> None:
        pass

    def loops(self) -> Loops:
        return {}

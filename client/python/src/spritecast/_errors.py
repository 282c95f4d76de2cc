"""The exceptions of this package."""


class SpritecastError(Exception):
    """The server could not be started or reached, or a world's script has failed."""


class ServerError(SpritecastError):
    """The server refused a request. `detail` names the place, the cause and the cure."""

    def __init__(self, status: int, detail: str) -> None:
        super().__init__(status, detail)
        self.status, self.detail = status, detail

    def __str__(self) -> str:
        return f"{self.detail} ({self.status})"

"""`intone serve`: the service and its pages."""

from typing import Annotated, Any

import typer

from intone.errors import ParameterError


def _limit(text: str) -> Any:
    return typer.Option(help=text, rich_help_panel="Limits, for each worker")


def serve(
    context: typer.Context,
    host: Annotated[
        str | None, typer.Option(help="Address to listen on; loopback by default.")
    ] = None,
    port: Annotated[int | None, typer.Option(help="8000 by default; 0 picks a free one.")] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(help="A model's name or folder. Repeat to serve several, the default first."),
    ] = None,
    workers: Annotated[int | None, typer.Option(help="Processes; each uses one core.")] = None,
    api_key: Annotated[
        str | None,
        typer.Option(help="The key that clients must send. INTONE_API_KEY keeps it out of ps."),
    ] = None,
    allowed_hosts: Annotated[
        str | None, typer.Option(help="Host names to answer to, with commas between.")
    ] = None,
    allowed_origins: Annotated[
        str | None, typer.Option(help="Other sites whose pages may call, with commas between.")
    ] = None,
    log_level: Annotated[str | None, typer.Option(help="info, warning or error.")] = None,
    max_streams: Annotated[int | None, _limit("Streams at once.")] = None,
    max_message_mb: Annotated[float | None, _limit("Size of a WebSocket message.")] = None,
    max_stream_duration_s: Annotated[float | None, _limit("Audio in a stream.")] = None,
    max_uploads: Annotated[int | None, _limit("Uploads at once.")] = None,
    max_upload_mb: Annotated[float | None, _limit("Size of an upload.")] = None,
    max_upload_duration_s: Annotated[float | None, _limit("Audio in an upload.")] = None,
    idle_timeout_s: Annotated[float | None, _limit("Wait for a silent client.")] = None,
    shutdown_timeout_s: Annotated[float | None, _limit("Wait for requests when stopping.")] = None,
) -> None:
    """Serve REST, WebSocket and the browser pages.

    Each option can also be set by a variable: --max-streams by INTONE_MAX_STREAMS.
    """
    from pydantic import ValidationError

    from intone_service import server
    from intone_service.settings import Settings

    given = {name: value for name, value in context.params.items() if value not in (None, (), [])}
    try:
        settings = Settings(**given)
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        flag, variable = name.replace("_", "-"), name.upper()
        raise ParameterError(f"--{flag} or INTONE_{variable}: {problem['msg']}") from error
    server.serve(settings)

"""`regretless tell`: feedback for a stored learner."""

from typing import Annotated

import typer

import regretless as rg
from regretless.cli import options as shared
from regretless.cli.stored import Name, Where, numbers


def tell(
    store: Where,
    name: Name,
    ticket: Annotated[int, typer.Argument(metavar="ID", help="The id that ask printed.")],
    feedback: Annotated[str, typer.Argument(metavar="VALUE", help="A number, or a=1,b=2.")],
    json: shared.Json = False,
) -> None:
    """Answer a ticket. Giving the same answer again changes nothing."""
    from regretless.cli.printing import print_json

    with rg.Store(store) as opened:
        learner = opened.open(name)
        learner.tell(ticket, numbers("the feedback", feedback))
        if json:
            print_json({"id": ticket, "rounds": learner.rounds})

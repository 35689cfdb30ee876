"""The pages on what has been: the board, a record's history, and search."""

from gitflow_state.actions import inbox, report
from gitflow_state.views import html
from gitflow_state.web.responses import Visit


def board(visit: Visit) -> str:
    found = report.board(visit.ctx)
    return visit.html("board", **found, board=html.board(found["tasks"]))


def history(visit: Visit) -> str:
    gathered = report.about(visit.ctx, visit.request.path_params["id"])
    is_waiting = inbox.one(visit.ctx, gathered["record"]["id"]) is not None
    return visit.html("history", **html.for_stories(gathered), is_waiting=is_waiting)


def search(visit: Visit) -> str:
    query = visit.request.query_params.get("q", "")[:200].replace("\0", "")
    return visit.html("search", query=query, found=report.search(visit.ctx, query))

"""Talking to a widget as its page in the browser does."""

from html import unescape

from fakes import eventually


def ask(view, action=None, *args):
    reply = view.answer({"action": action, "args": list(args)})
    return unescape(reply["blobs"][reply["page"]])


SIZES = {
    name: [500, 200]
    for name in ("fitness", "history", "pareto", "family", "curves", "diversity", "front", "groups")
}


def settled(view):
    """The page, once all its work and its pictures are done."""
    eventually(lambda: view.answer({"sizes": SIZES})["again"] > 1000)
    reply = view.answer({"sizes": SIZES})
    return unescape(reply["blobs"][reply["page"]])

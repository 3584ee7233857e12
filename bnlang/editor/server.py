"""The language server. Work that grows with the text runs off the event loop, so that typing is always heard."""

import asyncio
import re

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from bnlang import __version__
from bnlang.editor import reports
from bnlang.editor.beliefs import Beliefs
from bnlang.editor.completion import completions
from bnlang.editor.document import Document
from bnlang.editor.meaning import Meaning, declared_as, meaning_at
from bnlang.views.wording import one_line

_PAUSE_IN_TYPING = 0.15
_MOST_ELEMENTS = 6
_LONGEST_DECLARATION = 400


class Server(LanguageServer):
    def __init__(self) -> None:
        super().__init__("bnlang", __version__, types.TextDocumentSyncKind.Full)
        self.documents: dict[str, Document] = {}
        self.beliefs = Beliefs()
        self.checking = asyncio.Lock()

    def current(self, uri: str) -> Document:
        held = self.workspace.get_text_document(uri)
        known = self.documents.get(uri)
        if known is None or known.text != held.source or known.version != held.version:
            known = self.documents[uri] = Document(uri, held.version, held.source, self.workspace.position_codec)
        return known

    def is_current(self, document: Document) -> bool:
        return document.uri in self.workspace.text_documents and self.current(document.uri) is document


def serve_editor() -> None:
    """Speak the Language Server Protocol on standard input and output, until the editor leaves."""
    server = Server()
    for opened_or_changed in (types.TEXT_DOCUMENT_DID_OPEN, types.TEXT_DOCUMENT_DID_CHANGE):
        server.feature(opened_or_changed)(_check)
    server.feature(types.TEXT_DOCUMENT_DID_CLOSE)(_forget)
    server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=['"']))(_complete)
    server.feature(types.TEXT_DOCUMENT_DEFINITION)(_definition)
    server.feature(types.TEXT_DOCUMENT_HOVER)(_hover)
    server.feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, reports.LEGEND)(_colour)
    try:
        server.start_io()
    finally:
        server.beliefs.close()


async def _check(server: Server, params: types.DidOpenTextDocumentParams | types.DidChangeTextDocumentParams) -> None:
    if params.text_document.uri not in server.workspace.text_documents:
        return
    document = server.current(params.text_document.uri)
    if document.version != params.text_document.version:
        return
    server.beliefs.abandon()
    await asyncio.sleep(_PAUSE_IN_TYPING)
    async with server.checking:
        found = await asyncio.to_thread(reports.diagnostics, document) if server.is_current(document) else []
    if server.is_current(document):
        server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(document.uri, found, document.version))


def _forget(server: Server, params: types.DidCloseTextDocumentParams) -> None:
    server.documents.pop(params.text_document.uri, None)
    server.beliefs.abandon()
    server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(params.text_document.uri, []))


async def _complete(server: Server, params: types.CompletionParams) -> types.CompletionList:
    document = server.current(params.text_document.uri)
    return await asyncio.to_thread(completions, document, document.offset(params.position))


async def _colour(server: Server, params: types.SemanticTokensParams) -> types.SemanticTokens:
    return await asyncio.to_thread(reports.semantic_tokens, server.current(params.text_document.uri))


async def _meaning(document: Document, position: types.Position) -> Meaning | None:
    return await asyncio.to_thread(lambda: meaning_at(document.outline, document.offset(position)))


async def _definition(server: Server, params: types.DefinitionParams) -> types.Location | None:
    document = server.current(params.text_document.uri)
    meaning = await _meaning(document, params.position)
    if meaning is None:
        return None
    return types.Location(document.uri, document.range(meaning.definition.start, meaning.definition.end))


async def _hover(server: Server, params: types.HoverParams) -> types.Hover | None:
    document = server.current(params.text_document.uri)
    meaning = await _meaning(document, params.position)
    if meaning is None or meaning.name is None:
        return None
    declared = declared_as(document.outline, meaning.name)
    parts = [_fenced("bn", declared[:_LONGEST_DECLARATION] + "..." * (len(declared) > _LONGEST_DECLARATION))]
    names = tuple(variable.name for variable in meaning.variables[:_MOST_ELEMENTS])
    if names and names[0] not in document.outline.symbols.decisions:
        parts.append(_fenced("text", await server.beliefs.of(document.source.text, names)))
        if len(meaning.variables) > len(names):
            parts.append(f"The first {len(names)} of {len(meaning.variables):,} elements.")
    if not server.is_current(document):
        return None
    content = types.MarkupContent(types.MarkupKind.Markdown, "\n\n".join(parts))
    return types.Hover(content, document.range(meaning.word.start, meaning.word.end))


def _fenced(language: str, text: str) -> str:
    """Markdown in which the user's text stays text: the fence is longer than any run of backticks in it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return "\n".join([f"{fence}{language}", *map(one_line, text.split("\n")), fence])

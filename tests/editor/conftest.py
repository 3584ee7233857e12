"""A real client, talking to `bnlang lsp` over its standard input and output."""

import asyncio
import itertools
import re
import sys

import pytest
from lsprotocol import types
from pygls.lsp.client import LanguageClient


class Editor:
    """Holds one open file. In its text, § marks the cursor."""

    def __init__(self, encoding):
        self.encoding = encoding
        self.runner = asyncio.Runner()
        self.numbers = itertools.count(1)
        self.published = asyncio.Queue()
        self.file = types.TextDocumentIdentifier("untitled:model.bn")
        self.client = self.wait(self._start())

    async def _start(self):
        client = LanguageClient("test", "1")
        client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda params: self.published.put_nowait(params))
        await client.start_io(sys.executable, "-m", "bnlang", "lsp")
        general = types.GeneralClientCapabilities(position_encodings=[self.encoding])
        await client.initialize_async(types.InitializeParams(types.ClientCapabilities(general=general)))
        client.initialized(types.InitializedParams())
        client.text_document_did_open(
            types.DidOpenTextDocumentParams(types.TextDocumentItem(self.file.uri, "bn", 0, ""))
        )
        return client

    def wait(self, work):
        return self.runner.run(asyncio.wait_for(work, 60))

    def notify(self, send, params):
        async def sending():
            send(params)

        self.wait(sending())

    def type(self, text):
        self.text, self.version = text.replace("§", ""), next(self.numbers)
        lines = re.split("\r\n|\n", text.partition("§")[0])
        self.cursor = types.Position(len(lines) - 1, len(self._encoded(lines[-1])) // self._unit)
        changes = [types.TextDocumentContentChangeWholeDocument(self.text)]
        file = types.VersionedTextDocumentIdentifier(self.version, self.file.uri)
        self.notify(self.client.text_document_did_change, types.DidChangeTextDocumentParams(file, changes))
        return self

    def text_in(self, place):
        line = self._encoded(re.split("\r\n|\n", self.text)[place.start.line])
        return line[place.start.character * self._unit : place.end.character * self._unit].decode(self._codec)

    def mistakes(self):
        while (published := self.wait(self.published.get())).version != self.version:
            pass
        return list(published.diagnostics)

    def completions(self):
        return self.wait(
            self.client.text_document_completion_async(types.CompletionParams(self.file, self.cursor))
        ).items

    def definition(self):
        return self.wait(self.client.text_document_definition_async(types.DefinitionParams(self.file, self.cursor)))

    def hover(self):
        while True:
            hover = self.wait(self.client.text_document_hover_async(types.HoverParams(self.file, self.cursor)))
            if hover is None or "still being computed" not in hover.contents.value:
                return hover and hover.contents.value

    def leave(self):
        self.wait(self.client.shutdown_async(None))
        self.notify(self.client.exit, None)
        self.wait(self.client.stop())
        self.runner.close()

    @property
    def _codec(self):
        return "utf-16-le" if self.encoding == "utf-16" else self.encoding

    @property
    def _unit(self):
        return len(self._encoded("a"))

    def _encoded(self, text):
        return text.encode(self._codec)


@pytest.fixture(scope="module")
def editor(request):
    started = Editor(getattr(request, "param", "utf-16"))
    yield started
    started.leave()

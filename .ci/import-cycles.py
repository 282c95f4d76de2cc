#!/usr/bin/env python3
"""Fails if the modules of a crate import each other in a cycle.

Usage: import-cycles.py [WORKSPACE_FOLDER]

In every library, program and test of the workspace it checks the top-level modules, whether folders or files, and the
sibling folders at any depth. Files inside one folder may import each other.

A module depends on each module that one of its paths passes through, in a `use`, in code or in a macro. Re-exports are
followed to the module that defines the name. Comments, strings and `#[cfg(test)]` items are left out.
"""

from __future__ import annotations

import re
import sys
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

TOKEN = re.compile(
    r"""
    (?P<comment> //[^\n]* )
    | (?P<block> /\* )
    | [bc]?r(?P<hashes>\#*)".*?"(?P=hashes)
    | [bc]?"(?:\\.|[^"\\])*"
    | b?'(?:\\.[^']*|[^'\\])'
    | '?(?:r\#)?\w+
    | ::
    | \S
    """,
    re.VERBOSE | re.DOTALL,
)
BLOCK_COMMENT_EDGE = re.compile(r"/\*|\*/")
IDENTIFIER = re.compile(r"[^\W\d]\w*")
ITEM_KEYWORDS = {"const", "enum", "fn", "static", "struct", "trait", "type", "union"}
OPENING, CLOSING = {"(", "[", "{"}, {")", "]", "}"}

Segments = tuple[str, ...]


class Token(NamedTuple):
    text: str
    line: int


class Reference(NamedTuple):
    """A path as the source spells it."""

    segments: Segments
    file: Path
    line: int


@dataclass(eq=False)
class Module:
    name: str
    parent: Module | None
    is_folder: bool = False
    children: dict[str, Module] = field(default_factory=dict)
    items: set[str] = field(default_factory=set)
    imports: dict[str, list[Segments]] = field(default_factory=dict)
    globs: list[Segments] = field(default_factory=list)
    references: list[Reference] = field(default_factory=list)

    def lineage(self) -> list[Module]:
        """The modules from the crate's root down to this one."""
        return [*self.parent.lineage(), self] if self.parent else [self]

    def descendants(self) -> Iterator[Module]:
        yield self
        for child in self.children.values():
            yield from child.descendants()

    def __str__(self) -> str:
        return "::".join(module.name for module in self.lineage()[1:])


Graph = dict[Module, dict[Module, Reference]]


def tokenize(source: str) -> list[Token]:
    """The tokens without comments. A string is one token, with its quotes."""
    tokens = []
    position, line, counted = 0, 1, 0
    while match := TOKEN.search(source, position):
        line += source.count("\n", counted, match.start())
        counted, position = match.span()
        if match["block"]:
            position = end_of_block_comment(source, match.start())
        elif not match["comment"]:
            tokens.append(Token(match[0] if '"' in match[0] else match[0].removeprefix("r#"), line))
    return tokens


def end_of_block_comment(source: str, start: int) -> int:
    depth = 0
    for edge in BLOCK_COMMENT_EDGE.finditer(source, start):
        depth += 1 if edge[0] == "/*" else -1
        if depth == 0:
            return edge.end()
    return len(source)


class Parser:
    """Reads the names and paths of one file into its module, and loads the files of the modules that it declares."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.tokens = tokenize(file.read_text(encoding="utf-8"))
        self.position = 0
        self.path_attribute: str | None = None

    def peek(self, ahead: int = 0) -> str:
        index = self.position + ahead
        return self.tokens[index].text if 0 <= index < len(self.tokens) else ""

    def take(self) -> str:
        self.position += 1
        return self.peek(-1)

    def accept(self, *texts: str) -> bool:
        found = all(self.peek(ahead) == text for ahead, text in enumerate(texts))
        if found:
            self.position += len(texts)
        return found

    def skip_tree(self) -> None:
        """Skips one token, or a bracket with all that it holds."""
        if self.take() in OPENING:
            while self.peek() and self.peek() not in CLOSING:
                self.skip_tree()
            self.take()

    def skip_item(self) -> None:
        """Skips an item, a statement or a field."""
        ends = {";", "{", ","}
        while self.peek() and self.peek() not in CLOSING:
            text = self.peek()
            self.skip_tree()
            if text in ends:
                return
            if text in ITEM_KEYWORDS or text == "impl":
                ends.discard(",")

    def parse_module(self, module: Module, folder: Path) -> None:
        """Reads to the end of the file, or of an inline module. The files of child modules are in `folder`."""
        depth = 0
        while self.peek() and depth >= 0:
            if self.accept("#", "[", "cfg", "(", "test", ")", "]"):
                self.skip_item()
            elif self.accept("#", "[", "path", "="):
                self.path_attribute = self.take().strip('"')
            elif self.peek() == "pub" and self.peek(1) == "(" and self.peek(2) in ("crate", "super", "in"):
                self.take()
                self.skip_tree()
            elif self.peek() == "mod" and self.peek(2) in (";", "{"):
                self.parse_child(module, folder)
            elif self.peek(1) != "<" and self.accept("use"):
                self.parse_use_tree(module, ())
            elif IDENTIFIER.fullmatch(self.peek()) and self.peek(-1) not in (".", "::"):
                if depth == 0 and self.peek(-1) in ITEM_KEYWORDS:
                    module.items.add(self.peek())
                elif self.peek(-2) == "macro_rules":
                    self.define_macro(module)
                self.parse_path(module)
            else:
                depth += {"{": 1, "}": -1}.get(self.take(), 0)

    def define_macro(self, module: Module) -> None:
        """An exported macro is named through the crate's root, wherever it is defined."""
        name = self.peek()
        module.items.add(name)
        if self.peek(-4) == "macro_export":
            root, *below = module.lineage()
            root.imports.setdefault(name, []).append(("crate", *(each.name for each in below), name))

    def parse_child(self, parent: Module, folder: Path) -> None:
        _, name, is_inline = self.take(), self.take(), self.take() == "{"
        child = parent.children.setdefault(name, Module(name, parent))
        path_attribute, self.path_attribute = self.path_attribute, None
        if is_inline:
            self.parse_module(child, folder / name)
        elif path_attribute:
            file = self.file.parent / path_attribute
            Parser(file).parse_module(child, file.parent)
        else:
            child.is_folder = (folder / name).is_dir()
            file = folder / f"{name}.rs"
            Parser(file if file.exists() else folder / name / "mod.rs").parse_module(child, folder / name)

    def parse_use_tree(self, module: Module, prefix: Segments) -> None:
        self.accept("$")
        if self.accept("{"):
            while self.peek() and not self.accept("}"):
                self.parse_use_tree(module, prefix)
                self.accept(",")
            return
        line = self.tokens[self.position].line
        name = self.take()
        if self.accept("::"):
            self.parse_use_tree(module, (*prefix, name))
            return
        segments = prefix if prefix and name in ("self", "*") else (*prefix, name)
        if name == "*":
            module.globs.append(segments)
        else:
            alias = self.take() if self.accept("as") else segments[-1]
            module.imports.setdefault(alias, []).append(segments)
        module.references.append(Reference(segments, self.file, line))

    def parse_path(self, module: Module) -> None:
        line = self.tokens[self.position].line
        segments = [self.take()]
        while IDENTIFIER.fullmatch(self.peek(1)) and self.accept("::"):
            segments.append(self.take())
        # A single word may be a variable. It is kept only if it could name an item that a glob has imported.
        if len(segments) > 1 or (module.globs and (segments[0][0].isupper() or self.peek() in ("(", "!"))):
            module.references.append(Reference(tuple(segments), self.file, line))


class Resolution(NamedTuple):
    """What a path or a name stands for. Both lists are empty if it is not of this crate."""

    visited: list[Module]
    """The modules that it passes through, and those that define it."""
    modules: list[Module]
    """The module that it names, if it names one."""


# The look-ups that are under way. Globs can import each other, so a look-up may lead back to itself.
Pending = frozenset[tuple[Module, str]]


def resolve_path(start: Module, segments: Segments, pending: Pending = frozenset()) -> Resolution:
    visited: list[Module] = []
    modules = [start]
    for name in segments:
        steps = [resolve_name(module, name, pending) for module in modules]
        visited += [module for step in steps for module in step.visited]
        modules = [module for step in steps for module in step.modules]
    return Resolution(visited, modules)


def resolve_name(module: Module, name: str, pending: Pending) -> Resolution:
    relatives = {"crate": module.lineage()[0], "super": module.parent, "self": module}
    named = relatives.get(name) or module.children.get(name)
    found = Resolution([named], [named]) if named else Resolution([], [])
    if name in module.items:
        found.visited.append(module)
    if (module, name) in pending:
        return found
    sources = module.imports.get(name, [])
    if not sources and not found.visited:
        sources = [(*glob, name) for glob in module.globs]
    for source in sources:
        resolution = resolve_path(module, source, pending | {(module, name)})
        is_defined_there = resolution.visited != resolve_path(module, source[:-1], pending | {(module, name)}).visited
        if name in module.imports or is_defined_there:
            found.visited.extend(resolution.visited)
            found.modules.extend(resolution.modules)
    return found


def dependency_graph(root: Module) -> Graph:
    """The dependencies between the siblings that are checked, each with the first path that makes it."""
    graph: Graph = {}
    for module in root.descendants():
        for reference in module.references:
            for used in resolve_path(module, reference.segments).visited:
                pairs = zip(module.lineage(), used.lineage(), strict=False)
                source, target = next((pair for pair in pairs if pair[0] is not pair[1]), (root, root))
                if source.parent is root or (source.is_folder and target.is_folder):
                    graph.setdefault(source, {}).setdefault(target, reference)
    return graph


def shortest_path(graph: Graph, start: Module, goal: Module) -> list[Module] | None:
    paths = deque([[start]])
    seen = {start}
    while paths:
        path = paths.popleft()
        if path[-1] is goal:
            return path
        unseen = [module for module in graph.get(path[-1], {}) if module not in seen]
        seen.update(unseen)
        paths.extend([*path, module] for module in unseen)
    return None


def cycles(graph: Graph) -> Iterator[list[tuple[Module, Module]]]:
    """Cycles as lists of edges, shortest first. Every edge that lies on some cycle is in at least one of them."""
    paths = (shortest_path(graph, target, source) for source in graph for target in graph[source])
    reported: set[tuple[Module, Module]] = set()
    for path in sorted(filter(None, paths), key=len):
        edges = list(zip([path[-1], *path], path, strict=False))
        if not reported.issuperset(edges):
            reported.update(edges)
            yield edges


def crate_roots(workspace: Path) -> Iterator[Path]:
    """The root file of each library, program, example and test of the workspace's members."""
    members = re.search(r"^members\s*=\s*\[(.*?)\]", (workspace / "Cargo.toml").read_text(), re.MULTILINE | re.DOTALL)
    if not members:
        sys.exit(f"{workspace / 'Cargo.toml'} lists no members")
    patterns = ["src/lib.rs", "src/main.rs"]
    patterns += [f"{folder}/{file}" for folder in ("src/bin", "examples", "tests") for file in ("*.rs", "*/main.rs")]
    for member in re.findall(r'"(.*?)"', members[1]):
        package = workspace / member
        declared = re.findall(r'^path\s*=\s*"(.*\.rs)"', (package / "Cargo.toml").read_text(), re.MULTILINE)
        files = {package / path for path in declared} | {file for each in patterns for file in package.glob(each)}
        yield from sorted(files)


def main() -> int:
    workspace = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parent.parent
    count = 0
    for file in crate_roots(workspace):
        root = Module("crate", None)
        Parser(file).parse_module(root, file.parent)
        graph = dependency_graph(root)
        for edges in cycles(graph):
            count += 1
            names = [str(source) for source, _ in [*edges, edges[0]]]
            print(f"import cycle in {file.relative_to(workspace)}: {' -> '.join(names)}")
            for source, target in edges:
                reference = graph[source][target]
                place = f"{reference.file.relative_to(workspace)}:{reference.line}"
                print(f"  {place}: {source} uses {target} ({'::'.join(reference.segments)})")
    print(f"import cycles: {count}")
    return 1 if count else 0


if __name__ == "__main__":
    sys.exit(main())

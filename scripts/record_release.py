"""Lists what a release offers, for tests/compat: `record_release.py BUILD FOLDER`.

Run it from the project's root. It needs Clang 22 to read the public headers.
"""

import argparse
import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# A declaration, as Clang dumps it.
Node = dict[str, Any]

FUNCTIONS = {"FunctionDecl", "CXXMethodDecl", "CXXConstructorDecl"}
TEMPLATES = {"FunctionTemplateDecl", "ClassTemplateDecl", "TypeAliasTemplateDecl", "ConceptDecl"}
TYPES = {"CXXRecordDecl", "EnumDecl", "TypeAliasDecl"}


def output_of(*command: str | Path, text: str = "") -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def c_symbols(build: Path) -> list[str]:
    library = build / "lib/compat/libtensorflow.so"
    table = output_of("nm", "--dynamic", "--defined-only", "--just-symbols", library)
    return [symbol for symbol in table.split() if "@@" in symbol and not symbol.startswith("VERS")]


def tool_flags(tool: Path) -> Iterator[str]:
    """Lines of a command and one of its flags."""
    commands = output_of(tool, "--help").partition("Subcommands:")[2]
    for command in re.findall(r"^  (\w+)", commands, flags=re.M):
        for flags in re.findall(r"^  (-\S+)", output_of(tool, command, "--help"), flags=re.M):
            yield from (f"{command} {flag}" for flag in flags.split(","))


def public_members(scope: Node) -> Iterator[Node]:
    access = "private" if scope.get("tagUsed") == "class" else "public"
    for node in scope.get("inner", []):
        # A parent marks the definition of what is declared elsewhere.
        is_passed_over = node.keys() & {"isImplicit", "explicitlyDeleted", "parentDeclContextId"}
        if node["kind"] == "AccessSpecDecl":
            access = node["access"]
        elif access == "public" and node.get("name") and not is_passed_over:
            yield node


def calls(function: Node, owner: str, prefix: str) -> Iterator[str]:
    """Checks the call with every argument, and the one with the fewest."""
    name, signature = function["name"], function["type"]["qualType"]
    parameters = [node for node in function.get("inner", []) if node["kind"] == "ParmVarDecl"]
    types = [node["type"]["qualType"] for node in parameters]
    required = sum("init" not in node for node in parameters)
    result = signature[: signature.rfind(f"({', '.join(types)})")].strip()
    # A deduced type is spelled as inside the standard library; void stands for any.
    if result.startswith(("tuple<", "const_iterator")):
        result = "void"
    callee = prefix + name
    if function["kind"] == "CXXConstructorDecl":
        result = callee = owner
    elif owner and function.get("storageClass") != "static":
        qualifiers = signature.rpartition(")")[2]
        constness = "const " if "const" in qualifiers else ""
        callee = f"Some<{constness}{owner}{'&&' if '&&' in qualifiers else '&'}>().{name}"
    for count in {required, len(types)}:
        arguments = ", ".join(f"Some<{type_}>()" for type_ in types[:count])
        yield f"static_assert(Gives<decltype({callee}({arguments})), {result}>);"


def checks(scope: Node, prefix: str, nested: dict[str, str]) -> Iterator[str]:
    """A line of C++ for each public name in `scope`, which compiles while that name works.

    `nested` gives the full names of the types that enclosing scopes declare.
    """
    is_class = scope["kind"] == "CXXRecordDecl"
    owner = prefix.removesuffix("::") if is_class else ""
    members = list(public_members(scope))
    if prefix:
        nested = nested | {n["name"]: prefix + n["name"] for n in members if n["kind"] in TYPES}

    def qualified(line: str) -> str:
        return re.sub(r"(?<![:.\w])\w+", lambda word: nested.get(word[0], word[0]), line)

    for node in members:
        kind, name = node["kind"], node["name"]
        if name == "internal" or name.startswith("operator"):
            continue
        if not is_class and kind in TYPES | TEMPLATES and not prefix:
            yield f"using unified::{name};"
        if kind == "NamespaceDecl" or (kind == "CXXRecordDecl" and node.get("completeDefinition")):
            yield from checks(node, f"{prefix}{name}::", nested)
        elif kind == "EnumDecl":
            for value in public_members(node):
                yield f"static_assert(sizeof({prefix}{name}::{value['name']}) > 0);"
        elif kind in {"FieldDecl", "VarDecl"}:
            type_ = qualified(node["type"]["qualType"])
            yield f"static_assert(Gives<decltype({prefix}{name}), {type_}>);"
        elif kind in FUNCTIONS:
            is_abstract = scope.get("definitionData", {}).get("isAbstract")
            if not (is_abstract and kind == "CXXConstructorDecl"):
                yield from map(qualified, calls(node, owner, prefix))


def declarations(build: Path, include: Path) -> Iterator[str]:
    headers = sorted(str(file.relative_to(include)) for file in include.glob("unified_api/**/*.h"))
    includes = [f'#include "{header}"' for header in headers]
    cache = (build / "CMakeCache.txt").read_text()
    folders = [include, *re.findall(r"^LLVM_INCLUDE_DIR:PATH=(.*)", cache, flags=re.M)]
    dump = output_of(
        *("clang++-22", "-std=c++20", "-fsyntax-only", "-xc++", "-", *(f"-I{f}" for f in folders)),
        *("-Xclang", "-ast-dump=json", "-Xclang", "-ast-dump-filter=unified"),
        text="\n".join(includes),
    )
    scopes = json.loads("[" + dump.replace("\n}\n{", "\n},{") + "]")
    lines = {line for s in scopes if s.get("name") == "unified" for line in checks(s, "", {})}
    # What the headers only mention is the library's own.
    records = [n for s in scopes for n in s.get("inner", []) if n["kind"] == "CXXRecordDecl"]
    defined = {node["name"] for node in records if node.get("completeDefinition")}
    hidden = {"internal"} | {node["name"] for node in records} - defined
    lines = {line for line in lines if hidden.isdisjoint(re.findall(r"\w+", line))}
    yield from [*includes, "", "namespace compat {", "using namespace unified;"]
    yield from [*sorted(lines), "}  // namespace compat"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the release's build folder")
    parser.add_argument("folder", type=Path, help="where the lists go")
    arguments = parser.parse_args()
    tool = arguments.build / "bin/unified"
    lists = {
        "c_symbols.txt": sorted(c_symbols(arguments.build)),
        "declarations.inc": list(declarations(arguments.build, Path("include"))),
        "ops.txt": sorted(re.findall(r"^  (\w+)", output_of(tool, "ops"), flags=re.M)),
        "tool_flags.txt": sorted(tool_flags(tool)),
    }
    for name, lines in lists.items():
        (arguments.folder / name).write_text("".join(f"{line}\n" for line in lines))


if __name__ == "__main__":
    main()

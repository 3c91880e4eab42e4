"""Compiles the command into the wheel, for this machine or for the one that GOOS and GOARCH name."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

CHECKOUT = Path(__file__).resolve().parent.parent
# The binary needs no C library and no Python, so one wheel serves every version of both.
PLATFORMS = {
    "linux/amd64": "manylinux_2_17_x86_64.musllinux_1_1_x86_64",
    "linux/arm64": "manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
    "windows/arm64": "win_arm64",
}


def go(*arguments: str) -> str:
    """Run the go command in the checkout, and return what it printed."""
    program = shutil.which("go")
    if program is None:
        message = "building Nadir's wheel needs Go on the PATH; installing the wheel does not"
        raise RuntimeError(message)
    environment = os.environ | {"CGO_ENABLED": "0"}
    return subprocess.check_output([program, *arguments], cwd=CHECKOUT, env=environment, text=True).strip()


def notices() -> str:
    """Gather the licences of all that is compiled in."""
    listing = "{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}} {{.Dir}}{{end}}{{end}}"
    texts = {"Go": Path(go("env", "GOROOT"), "LICENSE")}
    for line in sorted(set(filter(None, go("list", "-deps", "-f", listing, "./cmd/nadir").splitlines()))):
        module, folder = line.split(" ", 1)
        for path in sorted(Path(folder).rglob("*")):
            is_notice = re.search("licen[cs]e|copying|notice|patents", path.name, re.IGNORECASE)
            if is_notice and path.suffix != ".go" and "testdata" not in path.parts:
                texts[f"{module} {path.relative_to(folder)}"] = path
    return "Nadir's binary includes the following software, under these terms.\n" + "".join(
        f"\n======== {title}\n\n{path.read_text('utf-8', 'replace')}" for title, path in texts.items() if path.is_file()
    )


class Hook(BuildHookInterface[Any]):
    """Adds the binary and the licences."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """Compile, before the wheel is packed."""
        if self.target_name != "wheel" or not (CHECKOUT / "go.mod").exists():
            message = "Nadir builds only a wheel, and only in a checkout, which has the Go source: pip wheel ./python"
            raise RuntimeError(message)
        system, processor, ending = [*go("env", "GOOS", "GOARCH", "GOEXE").splitlines(), ""][:3]
        self.scratch = tempfile.TemporaryDirectory()
        folder = Path(self.root, "src/nadir/bin") if version == "editable" else Path(self.scratch.name)
        binary, notice = folder / f"nadir{ending}", Path(self.scratch.name, "NOTICES.txt")
        go("build", "-ldflags=-s -w", "-o", str(binary), "./cmd/nadir")
        notice.write_text(notices(), "utf-8")
        if version != "editable":
            build_data["force_include"][str(binary)] = f"nadir/bin/{binary.name}"
        for licence in (CHECKOUT / "LICENSE", notice):
            build_data["extra_metadata"][str(licence)] = licence.name
        build_data["pure_python"] = False
        if platform := PLATFORMS.get(f"{system}/{processor}"):
            build_data["tag"] = f"py3-none-{platform}"
        else:
            build_data["infer_tag"] = True

    def finalize(self, *_: object) -> None:
        """Remove what was compiled."""
        self.scratch.cleanup()

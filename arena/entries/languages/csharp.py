"""Build and run C# bots with the .NET SDK."""

import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePath

from arena.common.limits import MB, Limits
from arena.entries.entry import Manifest
from arena.entries.languages.language import Files, Language, Toolchain, operand, query

_FOLDERS = (
    *("$DOTNET_ROOT", "$CONDA_PREFIX/lib/dotnet", "~/.dotnet"),
    *("/usr/lib/dotnet", "/usr/share/dotnet", "/usr/local/share/dotnet"),
)
_GENERATED_PROJECT = "arena-bot.csproj"
_FRAMEWORK = b"net$(BundledNETCoreAppTargetFrameworkVersion)"
_PROJECT = b"""<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>
<OutputType>Exe</OutputType><TargetFramework>%b</TargetFramework>
<ImplicitUsings>enable</ImplicitUsings>
</PropertyGroup></Project>
"""


class CSharp(Language):
    name, title, aliases = "csharp", "C#", ("c#", "cs", "dotnet")
    suffixes, main_file, programs = (".cs",), "Bot.cs", ("dotnet",)
    main_pattern, project = rb"\bMain\s{0,9}\(|(?m:^(?:while\b|Arena\.Run\())", "*.csproj"
    windows_package = "the .NET SDK"
    prefix_parts = ("dotnet", "host", "packs", "sdk", "sdk-manifests", "shared", "metadata")
    build_path_pattern = rb"CallerFilePath"
    # MSBuild reads these variables as properties.
    offline_environment = {
        "NuGetAudit": "false",
        "UseAppHost": "false",
        "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
        "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1",
        "DOTNET_SKIP_WORKLOAD_INTEGRITY_CHECK": "1",
        "DOTNET_GENERATE_ASPNET_CERTIFICATE": "false",
        "DOTNET_NOLOGO": "1",
        "NUGET_ENHANCED_MAX_NETWORK_TRY_COUNT": "1",
    }
    marker_files = (".local/share/NuGet/Migrations/1",)

    def projects(self, files: Files) -> list[str]:
        """Return the projects that build a program, and not a library."""
        return [path for path in super().projects(files) if b"Exe<" in files[path].head()]

    def manifest(self, main: str, files: Files) -> Manifest:
        project = main if PurePath(main).match(self.project) else _GENERATED_PROJECT
        match = re.search(rb"<AssemblyName>([\w. -]+)<", files[main].head())
        assembly = match[1].decode() if match else PurePath(project).stem
        build = "dotnet", "build", operand(project), "-c", "Release", "-o", "out"
        return Manifest(("dotnet", f"out/{assembly}.dll"), build)

    def locate(self) -> Toolchain:
        sdks = re.findall(r"(?m)^\d+\.\d+\S* \[(.*)\]", query("dotnet", _FOLDERS, "--list-sdks"))
        if not sdks:
            return Toolchain()
        root = Path(sdks[-1]).parent
        # conda's .NET loads shared libraries from its parent folder.
        libraries = [str(root.parent)] * (root.parent.parent / "conda-meta").is_dir()
        paths = self.installation([], [str(root)]) + libraries
        return Toolchain(paths, environment={"DOTNET_ROOT": str(root)}, folder=str(root))

    def environment(self, limits: Limits) -> dict[str, str]:
        return {
            # Without this, .NET sizes its heap by the machine's memory.
            "DOTNET_GCTotalPhysicalMemory": f"{max(64, limits.memory_mb) * MB:x}",
            # Disable W^X: the sandbox refuses the memory that it needs.
            "DOTNET_EnableWriteXorExecute": "0",
            # Disable the build servers, which would outlive the build.
            "UseSharedCompilation": "false",
            "MSBUILDDISABLENODEREUSE": "1",
            "DOTNET_EnableDiagnostics": "0",
            "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
            "DOTNET_SYSTEM_GLOBALIZATION_PREDEFINED_CULTURES_ONLY": "0",
        }

    def adapt_sources(self, folder: Path, build: Sequence[str], toolchain: Toolchain) -> None:
        """Create a .csproj if missing, and retarget any whose .NET version is not installed."""
        if not toolchain.folder:
            return
        if _GENERATED_PROJECT in build and not os.path.lexists(folder / _GENERATED_PROJECT):
            (folder / _GENERATED_PROJECT).write_bytes(_PROJECT % _FRAMEWORK)
        packs = Path(toolchain.folder, "packs").glob("Microsoft.NETCore.App.Ref/*/ref/*")
        installed = {pack.name.encode() for pack in packs}
        for project in folder.rglob(self.project):
            text = project.read_bytes() if os.path.isfile(project) else b""
            target = re.search(rb"<TargetFramework>(net\d+\.\d+)<", text)
            if target and target[1] not in installed:
                project.write_bytes(text[: target.start(1)] + _FRAMEWORK + text[target.end(1) :])

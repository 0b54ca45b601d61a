"""List the patterns in a failed bot's files and output that show a cause, with their advice."""

SEND_SOURCE = "Hand in the source, which is built here."
_PLAIN_TEXT = "Save it as plain text in UTF-8, with a code editor."
USE_TMPDIR = (
    "A bot can write only to the folder that TMPDIR names, which is not /tmp on every machine. To "
    "log, print to stderr."
)
# Patterns for the start of a file that has a source suffix but is another type of file.
WRONG_FILE_TYPE = {
    rb"\A(\xff\xfe|\xfe\xff)": f"is in UTF-16, as PowerShell's > writes it. {_PLAIN_TEXT}",
    rb"\A(\{\\rtf|PK\x03\x04|%PDF)": f"is a document under a program's name. {_PLAIN_TEXT}",
    rb'\A\{\s*"(cells|nbformat)"': "is a notebook under another name. Export it as a .py file.",
    rb"(?i)\A\s*<(!doctype )?html": "is a web page. Download the raw file, and hand that in.",
}
# These count only after a syntax error, since valid code may have them in a comment or string.
BAD_SYNTAX = {
    rb"(?m)^<<<<<<< ": "holds git's marks of a merge conflict. Resolve the conflict.",
    rb"(?m)^```": "holds ``` from the page that it was copied from. Remove those lines.",
    rb"(?m)^(!pip|%pip|%%\w|get_ipython\(|(from|import) google\.colab)": "holds lines that only a "
    "notebook runs, such as !pip. Remove them, and list packages in requirements.txt.",
}
BY_OUTPUT = {
    "CMakeCache.txt.* is different|CMakeCache.txt.*does not match": "A CMakeCache.txt from "
    "another machine came along. Delete the local build folder, and hand in the rest.",
    r"invalid go version|requires go >=|module requires Go|feature `edition20|lock file version"
    "|UnsupportedClassVersionError|NETSDK1045|requires rustc": "It asks for a later version of "
    "its language than this machine has. Lower that in its project file, or ask for an upgrade.",
    "error while loading shared libraries|GLIBC(XX)?_[\\d.]+' not found": "The program was built "
    f"for another Linux, whose libraries this one lacks. {SEND_SOURCE}",
    "Missing parentheses in call to 'print'": "It is in Python 2, and bots run on Python 3.",
    "Non-UTF-8 code|SyntaxError.*'utf-8' codec": f"A source file is not UTF-8. {_PLAIN_TEXT}",
    "(reference to|of function) .(WinMain|getline)": "Windows has no getline() and links no weak "
    "main(). If that is in the starter's arena.h or arena.hpp, take that file from `arena new`.",
    r"linker `link\.exe` not found": "Rust on Windows needs the C++ Build Tools of Visual Studio, "
    "which rustup offers to install.",
    "undefined reference to": "A function is in none of the files that are built. Name every "
    "source file in the `build` line of bot.yaml.",
    "MSB3644": "Its project is for the .NET Framework, which only Windows has. Make a project for "
    ".NET, as `arena new --lang csharp` does.",
    r"Cannot find (module|package) '[@\w]": "arena installs no npm packages. Hand in node_modules.",
    r"\AHello,? [wW]orld!?\Z": "What ran is a new project's Hello World. Remove that file.",
    "attempted relative import": "A script can't use `from . import`. Import its files by name.",
    "Read-only file system": USE_TMPDIR,
    "fallocate failed": "A sandbox lets no program reserve disk space. Write the file instead.",
    r"mmap\(-1.*\n.*\n?.*Cannot allocate memory": "Here a shared map with no file may have 16 MB. "
    "Use a bytearray, or MAP_PRIVATE.",
    "EOF when reading a line": "A bot has no keyboard, so it can't call input(). Stdin "
    "carries arena's messages.",
    "no display name|No available video device|HeadlessException": "A bot has no screen. Leave "
    "out the windows.",
    "Found no NVIDIA driver|on a CUDA device|not compiled with CUDA": "A bot has no GPU. Load the "
    "model on the CPU.",
}
# The first pattern that matches wins.
UNDER_LANDLOCK = {
    "Failed to create CoreCLR|uv_resident_set_memory|/proc/self": "In this machine's sandbox only "
    "a bot's first process can read /proc/self. In a script, start the bot with `exec`.",
    r"SemLock\(": "This machine's sandbox has no /dev/shm for multiprocessing. A bot has one "
    "core, so use a plain loop or `map`.",
    r"(?is)socket.*(Permission denied|EACCES)|(listen|connect) EACCES": "This machine's sandbox "
    "allows no sockets. A bot talks only through stdin and stdout.",
    "Permission denied|EACCES": USE_TMPDIR,
}
NO_NETWORK = (
    "name resolution|Network is unreachable|Could not resolve host|UnknownHost|EAI_AGAIN|ENOTCACHED"
    "|No matching distribution|No module named pip|GOPROXY=off|missing go.sum|no required module"
    "|offline mode|--offline was specified|NU1301|Could not transfer artifact|dial tcp"
)
NO_FILE = (
    r"No such file or directory: ['\"]([^'\"\n]+)|open ['\"]([^'\"\n]+)['\"]|NotFoundException: "
    r"(\S+) \(|NotFoundError: (\S+) not found|find module '([./][^'\n]+)'"
    r"|error: (\S+): No such file"
    r"|open (\S+): no such file|Could not find file '([^'\n]+)'|can't open file '([^'\n]+)'"
    r"|file not found: (\S+)"
)
CANNOT_START = "Permission denied|EACCES|failed to map segment"
NO_MODULE = r"No module named '([\w.]+)'"
EXCEPTION_LINE = r"(?m)^[\w.]*(?:Error|Exception): .*"
IMPORT_ERROR = "ModuleNotFoundError|ImportError"
NO_HELPER = (
    r"arena\.h(pp)?: No such file|package Arena does not|symbol: +(variable|class) Arena"
    r"|undefined: View|not found for module `arena`|name 'View' could not be found"
)

"""Run JavaScript bots on Node."""

from arena.common.limits import Limits
from arena.entries.entry import Manifest
from arena.entries.languages.language import Files, Language, operand


class JavaScript(Language):
    name, title, aliases, compiled = "javascript", "JavaScript", ("js", "node"), False
    suffixes, main_file, programs = (".js", ".mjs", ".cjs"), "bot.js", ("node",)
    main_pattern = rb"\bstdin\b|read(?:File)?Sync\(0"
    offline_environment = {"npm_config_offline": "true"}

    def manifest(self, main: str, files: Files) -> Manifest:
        return Manifest(("node", operand(main)))

    def environment(self, limits: Limits) -> dict[str, str]:
        """Limit the heap, which Node otherwise sizes by the machine's memory."""
        return {"NODE_OPTIONS": f"--max-old-space-size={max(16, limits.memory_mb * 7 // 10)}"}

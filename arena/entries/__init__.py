"""Read entries: list their files, detect their language, and diagnose their failures."""

import subprocess

from helpers import ROOT, needs


@needs("actionlint")
def test_the_github_workflow_passes_actionlint():
    result = subprocess.run(
        ["actionlint", ROOT / ".github/workflows/test.yml"], capture_output=True, text=True
    )
    assert (result.returncode, result.stdout) == (0, "")

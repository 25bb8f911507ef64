"""PowerShell's common forms in the syntax of a POSIX shell, so that one parser reads both."""

import re
import shlex

_QUOTED = r"""@(['"])\r?\n(?s:(.*?))(?:\n\1@|\Z)|'((?:[^']|'')*+)'?|"((?:[^"`]|`.)*+)"?"""
_START = r"(?:^|(?<=[;|&{(\n])) *+"  # of a command
_PASSED = r"\$\?|\$LASTEXITCODE -eq 0"
_FAILED = r"(?:-not |!) ?\$\?|\$LASTEXITCODE(?: -ne 0)?"
_BLOCK = r"\{([^{}]*+)\}"

# In order. Quoted text is out of the way by then.
_REWRITES = (
    (r"`\r?\n", " "),
    (r"\\", "/"),
    (r"\*>", "&>"),
    (r"\$null\b", "/dev/null"),
    (r"(?<!&)& +(?=\S)", ""),
    (r"\$env:(\w+) *= *", r"export \1="),
    (r"\$(\w+) *= *([^;\n]+)", r"\1=$(\2)"),
    (_START + r"(?:Set-Location|Push-Location)(?: +-\w*Path)?", " cd"),
    (_START + r"Pop-Location", " cd -"),
    (_START + r"Select(?:-Object)? +-Last", " tail -n"),
    (_START + r"Select(?:-Object)? +-First", " head -n"),
    (_START + r"Select-String", " grep"),
    (_START + r"(?:Out-String|Out-Host|Tee-Object|Get-Content)", " cat"),
    (_START + r"Write-(?:Host|Output)", " echo"),
    (_START + r"Invoke-Expression", " eval"),
    (rf"[;\n] *if *\((?:{_FAILED})\) *\{{ *(?:exit|throw)\b[^{{}}]*+\}}", " || exit 1"),
    (rf"[;\n] *if *\((?:{_PASSED})\) *{_BLOCK}(?!\s*else)", r" && (\1)"),
    # Any other block may run, and nothing depends on it.
    (r"\b(?:if|elseif|foreach|while) *\([^{}\n]{0,200}\) *(?=\{)", ""),
    (r"\b(?:else|try|catch|finally|ForEach-Object) *(?=\{)", ""),
    (r"(?<![$@])\{", "\nif maybe; then :\n"),
    (r"(?<![^\s;])\}|\}(?=\s*$)", "\nfi\n"),
)


def as_posix(line: str) -> str:
    quoted: list[str] = []

    def set_aside(found: re.Match[str]) -> str:
        text = found[2] or found[3] or found[4] or ""
        quoted.append(shlex.quote(text.replace("\\", "/")))
        return f"\0{len(quoted) - 1}\0"

    line = re.sub(_QUOTED, set_aside, line.replace("\0", ""))
    for pattern, replacement in _REWRITES:
        line = re.sub(pattern, replacement, line, flags=re.IGNORECASE)
    return re.sub(r"\0(\d+)\0", lambda found: quoted[int(found[1])], line)


def as_command(line: str) -> str:
    """A line for a POSIX shell that does what this one does in PowerShell."""
    is_plain = as_posix(line).replace("'", '"') == line.replace("'", '"')
    return line if is_plain else f"pwsh -Command {shlex.quote(line)}"

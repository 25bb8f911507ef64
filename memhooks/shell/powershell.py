"""PowerShell's common forms in the syntax of a POSIX shell, so that one parser reads both."""

import re
import shlex

_QUOTED = (
    r"""@(['"])\r?\n(?s:(.*?))(?:\n\1@|\Z)|'((?:[^']|'')*+)'?|"((?:[^"`]|`.)*+)"?"""
    r"|<#(?s:.*?)(?:#>|\Z)|(?<!\S)#.*"  # a comment may hold half a quote
)
# A heredoc, a block, a line's continuation or an escaped sign: PowerShell and cmd have none such.
_ONLY_POSIX = r"<<|[;\n] *(?:then|do) |(?:\|\||&&) *\{| \\\r?\n| \\[;()]|/[\w.-]++\\ "
_START = r"(?:^|(?<=[;|&{(\n])) *+"  # of a command
_PASSED = r"\$\?|\$LASTEXITCODE -eq 0"
_FAILED = r"(?:-not |!) ?\$\?|\$LASTEXITCODE(?: -ne 0)?"
_BLOCK = r"\{([^{}]*+)\}"
_COUNTERPARTS = {
    r"(?:Set-Location|Push-Location|sl|chdir)(?: +-\w*Path)?": "cd",
    r"Pop-Location": "cd -",
    r"Select(?:-Object)? +-Last": "tail -n",
    r"Select(?:-Object)? +-First": "head -n",
    r"Select-String|findstr|Where-Object": "grep",
    r"Out-(?:String|Host|Null)|Get-Content|gc|Format-(?:Table|List)": "cat",
    r"(?:Tee|Select|Sort|Measure)-Object": "cat",
    r"Get-(?:ChildItem|Item|Location|Command)|Test-Path|Resolve-Path|gci|dir": "ls",
    r"Write-(?:Host|Output|Error|Warning)": "echo",
    r"Invoke-Expression|iex": "eval",
}

# In order. Quoted text is out of the way by then.
_REWRITES = (
    (r"`\r?\n", " "),
    (r"\\", "/"),
    (r"\*>", "&>"),
    (r"\$null\b", "/dev/null"),
    (r"(^|[;|{(=\n]|&&) *+& *(?=[^\s&])", r"\1 "),  # anywhere else, & is cmd's separator
    (r"\$env:(\w+) *= *", r"export \1="),
    (r"\$(\w+) *= *([^;\n]+)", r"\1=$(\2)"),
    *((rf"{_START}(?:{name})(?![^\s;|)}}])", f" {posix}") for name, posix in _COUNTERPARTS.items()),
    (
        rf"[;\n] *if *\((?:{_FAILED})\) *\{{(?:[^{{}}]*[;\n])? *(?:exit|throw)\b[^{{}}]*+\}}",
        " || exit 1",
    ),
    (rf"[;\n] *if *\((?:{_PASSED})\) *{_BLOCK}", r" && (\1)"),
    (r"\$LASTEXITCODE\b", "$?"),
    # Any other block may run, and nothing depends on it.
    (r"\b(?:if|elseif|foreach|while) *\([^{}\n]{0,200}\) *(?=\{)", ""),
    (r"\b(?:else|try|catch|finally|ForEach-Object) *(?=\{)", ""),
    (r"(?<![$@])\{", "\nif maybe; then :\n"),
    (r"(?<![^\s;])\}|\}(?=\s*$)", "\nfi\n"),
)


def as_posix(line: str) -> str:
    quoted: list[str] = []

    def set_aside(found: re.Match[str]) -> str:
        if found[0][0] in "<#":
            return ""
        text = found[2] or found[3] or found[4] or ""
        if "$LASTEXITCODE" in (found[4] or ""):  # it may report the exit code
            return found[0]
        quoted.append(shlex.quote(text.replace("\\", "/")))
        return f"\0{len(quoted) - 1}\0"

    line = re.sub(r"(?i)\$env:USERPROFILE\b", "$HOME", line.replace("\0", ""))
    line = re.sub(_QUOTED, set_aside, line)
    for pattern, replacement in _REWRITES:
        line = re.sub(pattern, replacement, line, flags=re.IGNORECASE)
    line = re.sub(rf"{_START}[A-Za-z]+(?=[\s;]|$)", lambda program: program[0].lower(), line)
    return re.sub(r"\0(\d+)\0", lambda found: quoted[int(found[1])], line)


def is_posix(line: str) -> bool:
    """Whether a line that was run on Windows, in a shell not named, was meant for Git Bash."""
    return bool(re.search(_ONLY_POSIX, re.sub(_QUOTED, "", line)))


def as_command(line: str) -> str:
    """A line for a POSIX shell that does what this one does in PowerShell."""
    is_plain = as_posix(line).replace("'", '"').split() == line.replace("'", '"').split()
    if is_plain:
        return line
    return f"pwsh -Command {shlex.quote(re.sub(_QUOTED, _in_double_quotes, line))}"


def _in_double_quotes(found: re.Match[str]) -> str:
    """A card shows the line, and PowerShell could not read the escape for a single quote."""
    return found[0] if found[3] is None or re.search("[$`\"']", found[3]) else f'"{found[3]}"'

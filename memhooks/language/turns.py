"""Telling the user's own words from what a host, or memhooks, put into a turn."""

import re

# Hosts wrap what they add in tags, and so do users: <bug_report>, or a web component.
_HOST_TAG = (
    r"memhooks|INSTRUCTIONS|(?:local-command|bash)(?:-[a-z]+)+|task-notification"
    r"|command-(?:name|message|args|contents)|user-memory-input|persisted-output"
    r"|(?:teammate|agent)-message"
    r"|(?:ide|codex|hook|system|environment|tool|turn|model)(?:_[a-z]+)+"
    r"|(?:[a-z]+_)+(?:context|instructions|notification|reminder|notice|delegation|mode|plugins)"
    r"|user_(?:action|info|shell_command)|additional_data|state_snapshot|skill"
    r"|(?:system|ide)(?:-[a-z]+)+|(?:[a-z]+-)+(?:notification|hook|reminder)"
)
# A host's block ends its line. If a sentence goes on after it, the user is quoting markup.
_GOES_ON = re.compile(r"[ ,]+[^\s<]")
_OPENING_TAG = re.compile(rf"\s*<({_HOST_TAG})(?:\s[^<>]{{0,200}})?>")
_ANYWHERE = ("memhooks", "system-reminder", "hook_context", "ide_selection", "ide_opened_file")
_HOST_MADE = re.compile(
    r"Caveat: The messages below|\[Request interrupted|This session is being continued from"
    r"|Base directory for this skill:|Operation stopped by hook"
    r"|(?:Stop|(?:[A-Z][a-z]+){2,4})(?::\S+)? hook (?:feedback|error|blocking[ a-z]{0,20}):"
    r"|# (?:AGENTS|CLAUDE|GEMINI)\.md instructions(?: for|\n)|Another language model started to"
    r"|This is the Gemini CLI\.|Continue from where you left off\.?$|System: Please continue"
    r"|Read the output file to retrieve the result:"
    r"|Review the (?:current )?code changes (?s:.{0,1000})[Pp]rovide prioritized"
)
_PLAN = "Implement the following plan:"
_AFTER_PLAN = "If you need specific details from before exiting plan mode"
_IDE_REQUEST = "## My request for Codex:"


def users_words(prompt: str) -> str:
    """The part of a turn that the user typed; empty for a turn made by the host."""
    text = without_wrappers(prompt).rpartition(_IDE_REQUEST)[2].strip()
    return "" if _HOST_MADE.match(text) or text.startswith(_PLAN) else text


def request_of(prompt: str) -> str:
    """What the turn asks for: the user's words, or the title of a plan that they approved."""
    text = without_wrappers(prompt).strip()
    if text.startswith(_PLAN):
        title = text.removeprefix(_PLAN).lstrip().partition("\n")[0]
        return f"Implement the plan: {title.lstrip('# ').removeprefix('Plan: ')}"
    return users_words(text)


def plan_in(prompt: str) -> str:
    """The plan that a host hands to a new session once the user has approved it."""
    text = without_wrappers(prompt).strip()
    plan = text.removeprefix(_PLAN).partition(_AFTER_PLAN)[0]
    return plan.strip() if text.startswith(_PLAN) else ""


def is_instruction_file(path: str) -> bool:
    """Whether agents keep the user's standing rules in that file."""
    named = r"(?:AGENTS|CLAUDE|GEMINI|QWEN|copilot-instructions)(?:\.local|\.override)?\.md$"
    return bool(re.search(rf"(?:^|/)(?:{named}|\.\w+/rules/.+\.mdc?$|\.\w+rules(?:/|$))", path))


def without_wrappers(text: str) -> str:
    position = 0
    while tag := _OPENING_TAG.match(text, position):
        closing = f"</{tag[1]}>"
        if (end := text.find(closing, tag.end())) < 0:
            break
        if "\n" not in text[tag.end() : end] and _GOES_ON.match(text, end + len(closing)):
            break
        position = end + len(closing)
    text = text[position:]
    for name in _ANYWHERE:
        if f"<{name}>" in text:
            first, *rest = text.split(f"<{name}>")
            text = first + "".join(part.split(f"</{name}>", 1)[-1] for part in rest)
    return text

"""What an agent runs: `python -I -S hook.py HOME AGENT [EVENT]`.

Python compiles a script anew on every call, so the client is a module, whose bytecode is kept.
"""

import sys

sys.path.insert(0, __file__.removesuffix("hook.py"))
__import__("memhooks_client").run()

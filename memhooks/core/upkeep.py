"""Tidying: the dream, the inbox, and taking either back."""

from memhooks.core.actor import operation
from memhooks.entities import inbox as filing
from memhooks.store import undo as undoing
from memhooks.store.undo import Undone as Undone
from memhooks.upkeep import dream as dreaming
from memhooks.upkeep.dream import Dream as Dream
from memhooks.upkeep.inspection import SinceLastDream as SinceLastDream

dream = operation(dreaming.dream)
undo = operation(undoing.undo)
inbox = operation(filing.route)
inbox_folder = operation(filing.folder)
inbox_rules = operation(filing.editable_rules)

"""Reading facts and preferences out of English text, by rule. Nothing here touches the store."""

from heimdall.memory.extraction.facts import Fact, extract_facts
from heimdall.memory.extraction.names import entity_type
from heimdall.memory.extraction.verbs import PREDICATES
from heimdall.memory.learning.standing_rules import extract_preferences

__all__ = ["PREDICATES", "Fact", "entity_type", "extract_facts", "extract_preferences"]

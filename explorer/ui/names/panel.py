from explorer.ui.names.gate import Gate
from explorer.ui.names.gene_sets import GeneSets
from explorer.ui.names.record import Record
from explorer.ui.names.reference import Reference
from explorer.ui.names.suggestions import Suggestions
from explorer.ui.pages import Pages

_PAGES = {"Suggestions": Suggestions, "Reference": Reference, "Gate": Gate, "Gene sets": GeneSets, "Record": Record}


class NamesPanel(Pages):
    pages = _PAGES

"""The Tree tab: how clusters split as the resolution rises, and a method's own dendrogram."""

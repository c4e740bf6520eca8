"""Named pipelines from the literature, each built from our steps and its own idea. None is the authors' code."""

"""From a document to a plan: which steps run, and how rows travel between them."""

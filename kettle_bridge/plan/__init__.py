"""The plan: operators over typed expressions, from which every back end works."""

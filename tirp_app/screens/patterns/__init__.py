"""The Patterns page's parts."""

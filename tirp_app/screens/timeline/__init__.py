"""The Timeline page's parts."""

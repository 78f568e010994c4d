"""The Prepare page's parts."""

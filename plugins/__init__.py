"""Plugins that ship with streamreid. It finds them by entry point, as it does a third party's."""

"""The built-in video sources: files and network cameras, USB cameras, and folders of pictures."""

from kdviewer.pages.start.page import PAGE

__all__ = ["PAGE"]

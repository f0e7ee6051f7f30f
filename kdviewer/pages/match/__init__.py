from kdviewer.pages.match.page import PAGE

__all__ = ["PAGE"]

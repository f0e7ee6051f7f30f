from kdviewer.pages.pursuit.page import PAGE

__all__ = ["PAGE"]

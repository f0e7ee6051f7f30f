from kdviewer.pages.classify.page import PAGE

__all__ = ["PAGE"]

from kdviewer.pages.hmp.page import PAGE

__all__ = ["PAGE"]

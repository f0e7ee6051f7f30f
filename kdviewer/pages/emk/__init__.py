from kdviewer.pages.emk.page import PAGE

__all__ = ["PAGE"]

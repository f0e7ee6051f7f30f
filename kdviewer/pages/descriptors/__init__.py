from kdviewer.pages.descriptors.page import PAGE

__all__ = ["PAGE"]

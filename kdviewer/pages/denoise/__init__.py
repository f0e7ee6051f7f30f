from kdviewer.pages.denoise.page import PAGE

__all__ = ["PAGE"]

from kdviewer.pages.kpca.page import PAGE

__all__ = ["PAGE"]

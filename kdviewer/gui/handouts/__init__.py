"""A lesson as a PDF: slides, a worksheet, or a student's answers."""

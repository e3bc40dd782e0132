"""Scoring, linking and de-duplicating on Spark, which only partitions the local engine's work.

Spark runs a lost task again, on rows that may come in another order. So rows meet only by id, and
whatever depends on order sorts first.
"""

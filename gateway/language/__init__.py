"""Sentence to schedule and plan, and back."""

"""Classification figures of merit."""

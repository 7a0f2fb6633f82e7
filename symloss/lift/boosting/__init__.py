"""Lifts a boosting objective, called as XGBoost and LightGBM call it."""

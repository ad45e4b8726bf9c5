"""Dashboard: its users, and what they did."""

"""Real-time analysis for observatories: alerts and data in, detections out."""

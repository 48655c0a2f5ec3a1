"""The Lessons tab, and the guide that stays in view during a lesson."""
